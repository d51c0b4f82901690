package dev.dowse.decode.syscall;

import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;

/** A value that fits a register, and so can be an argument as well as a field. */
interface Scalar extends ArgumentType, FixedLayout {
    @Override
    default void write(ByteBuffer data, int offset, Invocation call, ValueSink out) {
        long value =
                switch (size()) {
                    case 1 -> data.get(offset) & 0xff;
                    case 2 -> data.getChar(offset);
                    case 4 -> Integer.toUnsignedLong(data.getInt(offset));
                    default -> data.getLong(offset);
                };
        write(value, call, out);
    }

    @Override
    default ArgumentType in32Bits() {
        return this;
    }

    /** Another scalar's values, in a field of another size. */
    record Resized(Scalar scalar, int size) implements Scalar {
        @Override
        public void write(long value, Invocation call, ValueSink out) {
            scalar.write(value, call, out);
        }
    }
}
