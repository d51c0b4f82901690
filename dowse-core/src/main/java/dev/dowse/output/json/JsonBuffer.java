package dev.dowse.output.json;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HexFormat;

/**
 * JSON on its way out. The format lets DEL and the C1 controls stand in a string as they are, and Jackson cannot be made
 * to escape them in UTF-8 that it is given. Terminals act on them, so they are escaped here.
 */
final class JsonBuffer extends ByteArrayOutputStream {
    private static final byte DEL = 0x7f;
    private static final byte C1_LEAD = (byte) 0xc2;
    private static final byte AFTER_C1 = (byte) 0xa0;

    JsonBuffer(int size) {
        super(size);
    }

    @Override
    public synchronized void writeTo(OutputStream out) throws IOException {
        ByteArrayOutputStream escaped = new ByteArrayOutputStream(0);
        int done = 0;
        for (int at = 0; at < count; at++) {
            if (buf[at] == DEL || (buf[at] == C1_LEAD && at + 1 < count && buf[at + 1] < AFTER_C1)) {
                int last = buf[at] == DEL ? at : at + 1;
                escaped.write(buf, done, at - done);
                escaped.writeBytes(("\\u00" + HexFormat.of().toHexDigits(buf[last])).getBytes(US_ASCII));
                done = last + 1;
            }
        }
        // One write, so that lines do not tear.
        if (done == 0) {
            out.write(buf, 0, count);
        } else {
            escaped.write(buf, done, count - done);
            escaped.writeTo(out);
        }
    }
}
