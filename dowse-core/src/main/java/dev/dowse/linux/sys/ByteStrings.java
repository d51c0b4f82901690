package dev.dowse.linux.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What {@link ByteString} lacks for the names and texts of a target, which can have any bytes. */
public final class ByteStrings {
    private ByteStrings() {}

    public static ByteString of(byte single) {
        return ByteString.copyFrom(new byte[] {single});
    }

    /** Joins parts. Each part is bytes, or else a text or a number, which is encoded as UTF-8. */
    public static ByteString concat(Object... parts) {
        ByteString.Output whole = ByteString.newOutput();
        for (Object part : parts) {
            byte[] bytes = part instanceof ByteString raw
                    ? raw.toByteArray()
                    : part.toString().getBytes(UTF_8);
            whole.write(bytes, 0, bytes.length);
        }
        return whole.toByteString();
    }

    /** Puts a separator, given as for {@link #concat}, between the parts. */
    public static ByteString join(Object separator, Stream<ByteString> parts) {
        return concat(parts.flatMap(part -> Stream.of(separator, part)).skip(1).toArray());
    }

    /** Splits bytes at a separator. There is always one more part than there are separators. */
    public static List<ByteString> split(ByteString bytes, int separator) {
        List<ByteString> parts = new ArrayList<>();
        int start = 0;
        for (int at = 0; at <= bytes.size(); at++) {
            if (at == bytes.size() || bytes.byteAt(at) == separator) {
                parts.add(bytes.substring(start, at));
                start = at + 1;
            }
        }
        return parts;
    }
}
