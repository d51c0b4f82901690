package dev.dowse.arch.x86;

import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Extent;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Finds a file's calls, jumps and addresses that have a 32-bit relative offset. They are found by their bytes, so that
 * none is missed, and some are no instructions.
 */
final class RelativeOffsets {
    /** Code is copied to an array, which code that the JVM has not optimised reads many times faster. */
    private static final int CHUNK = 1 << 12;

    private static final int LEAD = 2;

    enum Kind {
        CALL_OR_JUMP(1),
        CONDITIONAL_JUMP(2),
        ADDRESS(2);

        /** How many of the instruction's bytes come before the offset, leaving aside any prefix. */
        final int lead;

        Kind(int lead) {
            this.lead = lead;
        }
    }

    interface Visitor {
        /** {@code offset} is the address of the four bytes. */
        void visit(Kind kind, long offset, long target);
    }

    private RelativeOffsets() {}

    static void forEach(ElfFile elf, Visitor visitor) {
        byte[] chunk = new byte[LEAD + CHUNK + Integer.BYTES - 1];
        for (Extent segment : elf.codeSegments()) {
            ByteBuffer bytes = elf.loaded(segment.start(), segment.end() - segment.start());
            for (int from = 0; from < bytes.limit(); from += CHUNK) {
                int before = Math.min(from, LEAD);
                int length = Math.min(chunk.length - LEAD, bytes.limit() - from);
                Arrays.fill(chunk, 0, LEAD, (byte) 0);
                bytes.get(from - before, chunk, LEAD - before, before + length);
                scan(chunk, LEAD + length, segment.start() + from - LEAD, visitor);
            }
        }
    }

    private static void scan(byte[] bytes, int length, long start, Visitor visitor) {
        for (int at = LEAD; at <= length - Integer.BYTES; at++) {
            int last = bytes[at - 1] & 0xff;
            Kind kind;
            if ((last | 1) == 0xe9) {
                kind = Kind.CALL_OR_JUMP;
            } else if (last >> 4 == 8 && bytes[at - 2] == 0x0f) {
                kind = Kind.CONDITIONAL_JUMP;
            } else if ((last & 0xc7) == 5 && bytes[at - 2] == (byte) 0x8d) {
                kind = Kind.ADDRESS;
            } else {
                continue;
            }
            int low = (bytes[at] & 0xff) | (bytes[at + 1] & 0xff) << 8 | (bytes[at + 2] & 0xff) << 16;
            visitor.visit(kind, start + at, start + at + Integer.BYTES + (low | bytes[at + 3] << 24));
        }
    }
}
