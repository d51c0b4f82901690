package dev.dowse.binary.elf;

import dev.dowse.linux.sys.Memory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** One entry of an ELF note section. */
record Note(String owner, int type, ByteBuffer data) {
    static List<Note> in(ByteBuffer section) {
        List<Note> notes = new ArrayList<>();
        for (long at = 0; at <= section.limit() - 12; ) {
            long data = at + 12 + padded(section.getInt((int) at));
            long size = Integer.toUnsignedLong(section.getInt((int) at + 4));
            if (data + size > section.limit()) {
                break;
            }
            notes.add(new Note(
                    Memory.stringIn(section, (int) at + 12),
                    section.getInt((int) at + 8),
                    section.slice((int) data, (int) size).order(section.order())));
            at = data + padded((int) size);
        }
        return notes;
    }

    private static long padded(int size) {
        return (Integer.toUnsignedLong(size) + 3) & ~3L;
    }
}
