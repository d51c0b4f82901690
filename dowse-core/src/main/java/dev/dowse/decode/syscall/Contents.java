package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;

/** What a {@link Pointer} points to, which may be longer than what is captured of it. */
interface Contents {
    int MAX_ELEMENTS = 32;

    /** How many bytes each counted thing takes. */
    default int unit() {
        return 1;
    }

    /** The most bytes to capture. */
    int limit(int stringLimit);

    /** Shows the contents, of which {@code captured} bytes out of {@code total} are at {@code offset}. */
    void write(ByteBuffer data, int offset, int captured, long total, Invocation call, ValueSink out);

    record One(FixedLayout shape) implements Contents {
        @Override
        public int unit() {
            return shape.size();
        }

        @Override
        public int limit(int stringLimit) {
            return shape.size();
        }

        @Override
        public void write(ByteBuffer data, int offset, int captured, long total, Invocation call, ValueSink out) {
            if (captured < shape.size()) {
                out.unavailable("not captured");
            } else {
                shape.write(data, offset, call, out);
            }
        }
    }

    record Many(FixedLayout shape) implements Contents {
        @Override
        public int unit() {
            return shape.size();
        }

        /** The string limit also lets more elements through, as strace's does. */
        @Override
        public int limit(int stringLimit) {
            return Math.min(Math.max(MAX_ELEMENTS, stringLimit), Abi.CHUNK_DATA / shape.size()) * shape.size();
        }

        @Override
        public void write(ByteBuffer data, int offset, int captured, long total, Invocation call, ValueSink out) {
            out.beginArray(captured < total);
            for (int at = 0; at + shape.size() <= captured; at += shape.size()) {
                shape.write(data, offset + at, call, out);
            }
            out.endArray(captured < total);
        }
    }

    /** Contents that have no structure. The tables name them in lower case. */
    enum Plain implements Contents {
        /** Data, up to the string limit. */
        BYTES,
        /** A path or a name, whole, less any NUL at its end. */
        TEXT,
        /** A socket option: a number if it has the size of one. */
        OPTION,
        /** The numbers of the bits that are set. */
        BITS;

        private static final int MAX_BITS = 8192;

        @Override
        public int limit(int stringLimit) {
            return switch (this) {
                case BYTES -> stringLimit;
                case TEXT -> Abi.MAX_PATH;
                case OPTION -> Math.max(stringLimit, Integer.BYTES);
                case BITS -> MAX_BITS / Byte.SIZE;
            };
        }

        @Override
        public void write(ByteBuffer data, int offset, int captured, long total, Invocation call, ValueSink out) {
            if (this == BITS) {
                writeBits(data, offset, captured * Byte.SIZE, captured < total, out);
            } else if (this == OPTION && captured == Integer.BYTES && total == captured) {
                out.signed(data.getInt(offset));
            } else {
                boolean endsInNul = this == TEXT && captured > 0 && data.get(offset + captured - 1) == 0;
                out.bytes(data.array(), offset, endsInNul ? captured - 1 : captured, captured < total);
            }
        }

        static void writeBits(ByteBuffer data, int offset, int count, boolean cut, ValueSink out) {
            out.beginArray(cut);
            for (int bit = 0; bit < count; bit++) {
                if ((data.get(offset + bit / Byte.SIZE) >> (bit % Byte.SIZE) & 1) != 0) {
                    out.signed(bit);
                }
            }
            out.endArray(cut);
        }
    }

    /** select's sets, whose length in bits is its first argument. */
    record DescriptorSet() implements Contents {
        @Override
        public int limit(int stringLimit) {
            return Plain.BITS.limit(stringLimit);
        }

        @Override
        public void write(ByteBuffer data, int offset, int captured, long total, Invocation call, ValueSink out) {
            int bits = (int) Math.min((long) captured * Byte.SIZE, (int) call.argument(0));
            Plain.writeBits(data, offset, bits, captured < total, out);
        }
    }
}
