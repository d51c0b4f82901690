package dev.dowse.decode.runtime.v8;

import dev.dowse.decode.runtime.TargetMemory;

/** Reads the numbers of V8's tables in turn. It throws {@link TargetMemory.Unreadable} at the table's end. */
final class PackedNumbers {
    private final byte[] bytes;
    private int position;

    PackedNumbers(byte[] bytes, int position) {
        this.bytes = bytes;
        this.position = position;
    }

    boolean hasNext() {
        return position < bytes.length;
    }

    int nextByte() {
        if (position < 0 || !hasNext()) {
            throw new TargetMemory.Unreadable("the rest of a table");
        }
        return Byte.toUnsignedInt(bytes[position++]);
    }

    /** A number of a fixed size, with its lowest byte first. */
    long nextOfSize(int size) {
        long number = 0;
        for (int i = 0; i < size; i++) {
            number |= (long) nextByte() << (Byte.SIZE * i);
        }
        return number;
    }

    /** A number with seven bits in each byte. */
    long nextUnsigned() {
        long number = 0;
        for (int shift = 0; ; shift += 7) {
            int next = nextByte();
            number |= (long) (next & 0x7f) << shift;
            if (next < 0x80) {
                return number;
            }
        }
    }

    /** A signed number of a table of positions: 0, -1, 1, -2 and so on. */
    long nextZigzag() {
        long number = nextUnsigned();
        return (number >>> 1) ^ -(number & 1);
    }
}
