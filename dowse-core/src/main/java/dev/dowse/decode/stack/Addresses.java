package dev.dowse.decode.stack;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A map from addresses that does not box its keys. */
final class Addresses<T> {
    /** Most of a process's tables stay empty, and the others soon need this many slots. */
    private static final int GROWN = 256;

    private long[] keys = new long[8];
    private List<@Nullable T> values = empty(keys.length);
    private int size;

    private static <T> List<@Nullable T> empty(int length) {
        return new ArrayList<>(Collections.nCopies(length, null));
    }

    private int slotOf(long key) {
        int slot = (int) ((key * 0x9e3779b97f4a7c15L) >>> 40) & (keys.length - 1);
        while (keys[slot] != key && values.get(slot) != null) {
            slot = (slot + 1) & (keys.length - 1);
        }
        return slot;
    }

    @Nullable
    T get(long key) {
        return values.get(slotOf(key));
    }

    void put(long key, T value) {
        size += get(key) == null ? 1 : 0;
        if (2 * size > keys.length) {
            long[] oldKeys = keys;
            List<@Nullable T> oldValues = values;
            keys = new long[Math.max(2 * keys.length, GROWN)];
            values = empty(keys.length);
            for (int i = 0; i < oldKeys.length; i++) {
                if (oldValues.get(i) != null) {
                    set(oldKeys[i], oldValues.get(i));
                }
            }
        }
        set(key, value);
    }

    private void set(long key, @Nullable T value) {
        int slot = slotOf(key);
        keys[slot] = key;
        values.set(slot, value);
    }

    int size() {
        return size;
    }

    void clear() {
        Collections.fill(values, null);
        size = 0;
    }
}
