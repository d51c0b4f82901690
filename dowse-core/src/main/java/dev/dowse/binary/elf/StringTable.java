package dev.dowse.binary.elf;

import dev.dowse.linux.sys.ByteSearch;
import dev.dowse.linux.sys.Memory;
import java.nio.ByteBuffer;
import java.util.BitSet;

/**
 * Names by their offsets. They can overlap, so without a limit a file of a megabyte could stand for gigabytes of them.
 */
final class StringTable {
    private static final int LONGEST = 1 << 16;

    /** Linkers share the ends of names, and equal names, but that saves far less than this. */
    private static final long MOST_SHARING = 8;

    private final ByteBuffer bytes;
    private long room;

    /** {@code users} is the table that holds the offsets of the names. */
    StringTable(ByteBuffer bytes, ByteBuffer users) {
        this.bytes = bytes;
        this.room = MOST_SHARING * bytes.limit() + MOST_SHARING * users.limit();
    }

    /** Whether the limit has been reached. From then on, every name is empty. */
    boolean isSpent() {
        return room < 0;
    }

    /** The offsets at which a name that holds a word can start. One name can be the end of another. */
    BitSet startsOfThoseHolding(String word) {
        BitSet starts = new BitSet();
        ByteSearch search = new ByteSearch(bytes, word);
        for (int at = search.from(0); at >= 0; at = search.from(at + 1)) {
            int start = at;
            while (start > 0 && bytes.get(start - 1) != 0 && !starts.get(start - 1)) {
                start--;
            }
            starts.set(start, at + 1);
        }
        return starts;
    }

    String at(int offset) {
        String name = isSpent() ? "" : Memory.stringIn(bytes, offset, LONGEST);
        room -= name.length();
        return name;
    }
}
