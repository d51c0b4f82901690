package dev.dowse.decode.protocol;

import static java.util.Objects.requireNonNull;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One direction of a protocol whose messages are a header of a fixed size, and a body whose length is in that. */
abstract class Frames {
    private final byte[] header;
    private final Counted body = new Counted();
    private int filled;
    private @Nullable Moment first;

    Frames(int headerSize) {
        header = new byte[headerSize];
    }

    /** The length of the body, once the header has come. */
    abstract long length();

    /** How many of the body's first bytes are wanted. */
    abstract int wanted();

    /** Takes those bytes, when the body's last has passed. A read beyond them counts as garbage. */
    abstract void take(ByteBuffer start);

    final void read(Input input) {
        while (!input.isEmpty()) {
            if (filled < header.length) {
                first = filled == 0 ? input.moment : first;
                filled += input.read(header, filled, header.length - filled);
                if (filled < header.length) {
                    return;
                }
                ParseStop.require(length() >= 0);
                body.expect(length(), wanted());
            }
            if (body.read(input)) {
                filled = 0;
                try {
                    take(body.take());
                } catch (BufferUnderflowException e) {
                    throw new ParseStop(ParseStop.Cause.GARBAGE);
                }
                first = null;
            }
        }
    }

    final int byteAt(int offset) {
        return header[offset] & 0xff;
    }

    /** A big-endian number in the header. */
    final long numberAt(int offset, int size) {
        long number = 0;
        for (int i = 0; i < size; i++) {
            number = number << 8 | byteAt(offset + i);
        }
        return number;
    }

    /** When the present message began. */
    final Moment began() {
        return requireNonNull(first);
    }

    final int footprint() {
        return body.footprint();
    }
}
