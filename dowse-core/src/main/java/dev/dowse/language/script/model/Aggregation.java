package dev.dowse.language.script.model;

import java.math.BigInteger;
import java.util.Locale;

/** What a map does with the values that are assigned to it. */
public sealed interface Aggregation {
    String description();

    /** No aggregation: the map keeps the latest value. */
    record None() implements Aggregation {
        @Override
        public String description() {
            return "plain values";
        }
    }

    enum Simple implements Aggregation {
        COUNT,
        SUM,
        MIN,
        MAX,
        AVG,
        STATS;

        @Override
        public String description() {
            return name().toLowerCase(Locale.ROOT) + "()";
        }

        /** The BPF programs only raise unsigned numbers, from zero. A value is XORed with this to order it so. */
        public long bias(boolean signed) {
            return (this == MIN ? -1 : 0) ^ (signed ? Long.MIN_VALUE : 0);
        }

        public boolean isExtreme() {
            return this == MIN || this == MAX;
        }
    }

    /** A histogram. Its keys end with a bucket, of which the first is for all that is too low. */
    sealed interface Histogram extends Aggregation {
        /** The least value in a bucket after the first. */
        long start(int bucket);

        /** The least value in a bucket as an exact number, since 2^63 has the bits of a negative one. */
        default BigInteger least(int bucket) {
            return BigInteger.valueOf(start(bucket));
        }

        /** The index of the last bucket, which has no upper end. */
        int last();
    }

    record Logarithmic() implements Histogram {
        @Override
        public String description() {
            return "hist()";
        }

        @Override
        public long start(int bucket) {
            return bucket == 1 ? 0 : 1L << (bucket - 2);
        }

        @Override
        public BigInteger least(int bucket) {
            return BigInteger.valueOf(start(bucket)).abs();
        }

        @Override
        public int last() {
            return Long.SIZE + 1;
        }
    }

    record Linear(long min, long max, long step) implements Histogram {
        @Override
        public String description() {
            return "lhist() from " + min + " to " + max + " by " + step;
        }

        @Override
        public long start(int bucket) {
            return min + (bucket - 1) * step;
        }

        @Override
        public int last() {
            return (int) ((max - min) / step) + 1;
        }
    }
}
