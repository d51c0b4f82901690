package dev.dowse.event;

import java.math.BigInteger;
import java.util.List;
import java.util.Optional;

/**
 * One of a script's maps, as it was at a {@code print()} or at the script's end.
 *
 * @param name with its {@code @}
 * @param entries in the order in which they would be printed: the largest value last
 */
public record MapSnapshot(String name, List<Entry> entries) {
    public MapSnapshot {
        entries = List.copyOf(entries);
    }

    /**
     * What a map has under one key. A stack or a function's name is the text that would be printed, and a tuple is an
     * array.
     *
     * @param key empty in a map that has none
     * @param value for {@code stats()}, a structure of {@code count}, {@code average} and {@code total}; for a
     *     histogram, how many values it has; for {@code tseries()}, an array of structures of {@code start} and {@code value}
     * @param buckets a histogram's buckets, from the lowest that has a count to the highest; otherwise empty
     */
    public record Entry(List<Value> key, Value value, List<Bucket> buckets) {
        public Entry {
            key = List.copyOf(key);
            buckets = List.copyOf(buckets);
        }
    }

    /** How many values were from {@code min} to {@code max}, both included. A bucket at either end lacks that bound. */
    public record Bucket(Optional<BigInteger> min, Optional<BigInteger> max, long count) {}
}
