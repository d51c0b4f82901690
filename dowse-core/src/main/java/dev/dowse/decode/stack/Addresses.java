package dev.dowse.decode.stack;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A map from addresses that does not box its keys. */
final class Addresses<T> {
    /** Most of a process's tables stay empty, and the others soon need this many slots. */
    private static final int GROWN = 256;

    private long[] keys = new long[8];
    private @Nullable Object[] values = new Object[keys.length];
    private int size;

    private int slotOf(long key) {
        int slot = (int) ((key * 0x9e3779b97f4a7c15L) >>> 40) & (keys.length - 1);
        while (keys[slot] != key && values[slot] != null) {
            slot = (slot + 1) & (keys.length - 1);
        }
        return slot;
    }

    @SuppressWarnings("unchecked") // Only put() fills the array.
    @Nullable
    T get(long key) {
        return (T) values[slotOf(key)];
    }

    void put(long key, T value) {
        if (2 * size >= keys.length) {
            long[] oldKeys = keys;
            @Nullable Object[] oldValues = values;
            keys = new long[Math.max(2 * keys.length, GROWN)];
            values = new Object[keys.length];
            size = 0;
            for (int i = 0; i < oldKeys.length; i++) {
                if (oldValues[i] != null) {
                    set(oldKeys[i], oldValues[i]);
                }
            }
        }
        set(key, value);
    }

    private void set(long key, @Nullable Object value) {
        int slot = slotOf(key);
        size += values[slot] == null ? 1 : 0;
        keys[slot] = key;
        values[slot] = value;
    }

    int size() {
        return size;
    }

    void clear() {
        Arrays.fill(values, null);
        size = 0;
    }
}
