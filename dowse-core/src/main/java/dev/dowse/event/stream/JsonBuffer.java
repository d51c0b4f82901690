package dev.dowse.event.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HexFormat;

/**
 * JSON on its way out. The format lets DEL and the C1 controls stand in a string as they are, and Jackson cannot be
 * made to escape them in UTF-8 that it is given. Terminals act on them, so they are escaped here.
 */
public final class JsonBuffer extends ByteArrayOutputStream {
    private static final byte DEL = 0x7f;
    private static final byte C1_LEAD = (byte) 0xc2;
    private static final byte AFTER_C1 = (byte) 0xa0;

    public JsonBuffer(int size) {
        super(size);
    }

    /** Writes the buffer in one write, so that lines do not tear. */
    @Override
    public synchronized void writeTo(OutputStream out) throws IOException {
        if (nextControl(0) == count) {
            out.write(buf, 0, count);
        } else {
            out.write(toByteArray());
        }
    }

    @Override
    public synchronized byte[] toByteArray() {
        ByteArrayOutputStream escaped = new ByteArrayOutputStream(count);
        int done = 0;
        for (int at = nextControl(0); at < count; at = nextControl(done)) {
            int last = buf[at] == DEL ? at : at + 1;
            escaped.write(buf, done, at - done);
            escaped.writeBytes(("\\u00" + HexFormat.of().toHexDigits(buf[last])).getBytes(US_ASCII));
            done = last + 1;
        }
        escaped.write(buf, done, count - done);
        return escaped.toByteArray();
    }

    private int nextControl(int from) {
        int at = from;
        while (at < count && buf[at] != DEL && !(buf[at] == C1_LEAD && at + 1 < count && buf[at + 1] < AFTER_C1)) {
            at++;
        }
        return at;
    }
}
