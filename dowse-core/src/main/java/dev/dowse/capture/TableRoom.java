package dev.dowse.capture;

import java.util.BitSet;
import java.util.OptionalInt;

/**
 * The spare entries of a table. They are given out in turn, so that one is used again only long after it was freed, when
 * no record names it any more.
 */
final class TableRoom {
    private final BitSet used = new BitSet();
    private final int first;
    private final int end;
    private int next;

    TableRoom(int first, int end) {
        this.first = first;
        this.end = end;
        this.next = first;
    }

    /** The first of so many free entries in a row; empty if there are none. */
    OptionalInt find(int count) {
        OptionalInt ahead = findFrom(next, count);
        return ahead.isPresent() ? ahead : findFrom(first, count);
    }

    private OptionalInt findFrom(int from, int count) {
        for (int start = used.nextClearBit(from); start + count <= end; ) {
            int taken = used.nextSetBit(start);
            if (taken < 0 || taken >= start + count) {
                return OptionalInt.of(start);
            }
            start = used.nextClearBit(taken);
        }
        return OptionalInt.empty();
    }

    void take(int start, int count) {
        used.set(start, start + count);
        next = start + count;
    }

    void free(int start, int count) {
        used.clear(start, start + count);
    }
}
