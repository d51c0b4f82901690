package dev.dowse.export.model;

import java.util.List;

/**
 * What a family of series measures.
 *
 * @param name with dots, as OpenTelemetry writes it
 * @param isTime whether it is measured in nanoseconds, and shown in seconds
 * @param bounds the largest value of each of a histogram's buckets but the last
 */
public record Metric(String name, Kind kind, boolean isTime, List<Double> bounds, String help) {
    public enum Kind {
        COUNTER,
        /** A running total that can also fall. */
        TOTAL,
        GAUGE,
        HISTOGRAM,
        /** A histogram whose values have not been added up. */
        BUCKETS;

        public boolean hasBuckets() {
            return this == HISTOGRAM || this == BUCKETS;
        }
    }

    public static Metric of(String name, Kind kind, String help) {
        return new Metric(name, kind, false, List.of(), help);
    }

    public static Metric ofDurations(String name, List<Double> boundsInNanos, String help) {
        return new Metric(name, Kind.HISTOGRAM, true, boundsInNanos, help);
    }

    /** A sum or a bound in the unit that is shown. */
    public double shown(double measured) {
        return isTime ? measured / 1e9 : measured;
    }

    int bucketOf(double value) {
        int bucket = 0;
        while (bucket < bounds.size() && value > bounds.get(bucket)) {
            bucket++;
        }
        return bucket;
    }
}
