package dev.dowse.export.model;

import java.util.Arrays;

/** What one series holds, or what is to be added to it: a sum, and for a histogram the count in each bucket. */
public final class Measure {
    private final Metric metric;
    private final long[] buckets;

    /** In a long, the nanoseconds of a thousand threads would overflow within four months. */
    private double sum;

    public Measure(Metric metric) {
        this.metric = metric;
        this.buckets = new long[metric.kind().hasBuckets() ? metric.bounds().size() + 1 : 0];
    }

    public Metric metric() {
        return metric;
    }

    /** Adds to the sum alone. */
    public Measure add(double amount) {
        sum += amount;
        return this;
    }

    /** Adds to one bucket alone. */
    public Measure addToBucket(int bucket, long count) {
        buckets[bucket] += count;
        return this;
    }

    /** Counts some values in the bucket of one of them, and leaves the sum as it is. */
    public Measure addLike(double value, long count) {
        return addToBucket(metric.bucketOf(value), count);
    }

    /** Adds one value to a histogram. */
    public Measure observe(double value) {
        return addLike(value, 1).add(value);
    }

    public Measure add(Measure more) {
        Arrays.setAll(buckets, i -> buckets[i] + more.buckets[i]);
        return add(more.sum);
    }

    /** What has been added since an earlier reading. If a count has fallen, it has begun again from zero. */
    public Measure since(Measure earlier) {
        Measure growth = new Measure(metric).add(sum - earlier.sum);
        Arrays.setAll(growth.buckets, i -> buckets[i] - earlier.buckets[i]);
        boolean hasFallen = (metric.kind() == Metric.Kind.COUNTER && growth.sum < 0)
                || Arrays.stream(growth.buckets).anyMatch(count -> count < 0);
        return hasFallen ? copy() : growth;
    }

    Measure copy() {
        return new Measure(metric).add(this);
    }

    /** The sum, in the unit that is shown. */
    public double sum() {
        return metric.shown(sum);
    }

    public long bucket(int index) {
        return buckets[index];
    }

    public long count() {
        return Arrays.stream(buckets).sum();
    }

    public boolean isZero() {
        return sum == 0 && count() == 0;
    }
}
