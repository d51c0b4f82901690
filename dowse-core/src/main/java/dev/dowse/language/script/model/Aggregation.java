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

    /** A histogram with 2^{@code bits} buckets for each power of two. */
    record Logarithmic(int bits) implements Histogram {
        @Override
        public String description() {
            return bits == 0 ? "hist()" : "hist() with " + bits + " bits";
        }

        /** The base 2 logarithm of a bucket's width. */
        public int scale(int bucket) {
            return Math.max(0, ((bucket - 1) >> bits) - 1);
        }

        @Override
        public long start(int bucket) {
            return (bucket - 1L - ((long) scale(bucket) << bits)) << scale(bucket);
        }

        @Override
        public BigInteger least(int bucket) {
            return BigInteger.valueOf(start(bucket)).abs();
        }

        @Override
        public int last() {
            return ((Long.SIZE - bits) << bits) + 1;
        }
    }

    /**
     * A time series. Its keys end with the number of an interval since 1970. Negative numbers are the BPF programs' own.
     *
     * @param each what is done with the values of one interval
     */
    record Series(long intervalNanos, int intervals, Aggregation each) implements Aggregation {
        @Override
        public String description() {
            return "tseries() of " + intervals + " times " + intervalNanos + " ns with " + each.description();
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
