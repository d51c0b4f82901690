package dev.dowse.export.model;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * The series of every metric, from any number of traces and threads. The target chooses the attributes, so each metric
 * has a limit, and what would go beyond it is added to one overflow series. A sum over a metric then stays exact.
 */
public final class MetricStore {
    static final int MOST_SERIES = 2000;
    private static final int MOST_BUCKETS = 40_000;
    private static final int LONGEST_TEXT = 256;

    /** A full metric gives up the series that have been still for this long, such as those of pods that are gone. */
    static final long STALE_NANOS = Duration.ofMinutes(15).toNanos();

    private static final long SWEEP_NANOS = Duration.ofMinutes(1).toNanos();
    private static final Key OVERFLOW =
            new Key(new Attributes(), new Attributes().with("otel.metric.overflow", "true"));

    /** What tells a series from the others of its metric. */
    public record Key(Attributes labels, Attributes attributes) {}

    /** A series as it was at one time, with all that has been added to it since {@code start}. */
    public record Point(Key key, Resource resource, Instant start, Measure measure) {}

    /** A metric as it was at one time. */
    public record Snapshot(Metric metric, List<Point> points) {}

    private static final class Series {
        final Instant start = Instant.now();
        final Measure measure;
        Resource resource;
        long changed;

        Series(Metric metric, Resource resource) {
            this.measure = new Measure(metric);
            this.resource = resource;
        }
    }

    private static final class Family {
        final Metric metric;
        final int limit;
        final Map<Key, Series> series = new LinkedHashMap<>();
        long swept;
        boolean hasOverflowed;

        Family(Metric metric, long now) {
            this.metric = metric;
            this.limit = Math.min(MOST_SERIES, MOST_BUCKETS / (metric.bounds().size() + 1));
            this.swept = now;
        }
    }

    private final Map<String, Family> families = new TreeMap<>();
    private final Resource own;
    private final Consumer<String> warnings;
    private final LongSupplier clock;

    /** {@code own} is dowse itself, which has the overflow series. {@code clock} gives nanoseconds. */
    public MetricStore(Resource own, Consumer<String> warnings, LongSupplier clock) {
        this.own = own;
        this.warnings = warnings;
        this.clock = clock;
    }

    /** Adds to one of the series that are about dowse itself. */
    public void addOwn(Metric metric, Attributes attributes, double amount) {
        add(own, attributes, new Measure(metric).add(amount));
    }

    public void add(Resource resource, Attributes attributes, Measure measure) {
        add(resource, attributes, measure, false);
    }

    /** What may be noise gets a new series only while half of the metric's room is free, so that it crowds out nothing. */
    public synchronized void add(Resource resource, Attributes attributes, Measure measure, boolean mayBeNoise) {
        long now = clock.getAsLong();
        Family family = familyOf(measure.metric(), now);
        Key wanted = new Key(resource.labels(), attributes.limited(Integer.MAX_VALUE, LONGEST_TEXT));
        Series series = family.series.get(wanted);
        boolean fits = series != null || hasRoom(family, mayBeNoise ? family.limit / 2 : family.limit, now);
        if (series == null) {
            series = family.series.computeIfAbsent(fits ? wanted : OVERFLOW, _ -> new Series(family.metric, own));
        }
        series.resource = fits ? resource : own;
        series.measure.add(measure);
        series.changed = now;
    }

    /** Puts these series in place of all that a resource has of a metric. */
    public synchronized void replace(Metric metric, Resource resource, Map<Attributes, Measure> measures) {
        familyOf(metric, clock.getAsLong())
                .series
                .keySet()
                .removeIf(key -> key.labels.equals(resource.labels()) || key.equals(OVERFLOW));
        measures.forEach((attributes, measure) -> add(resource, attributes, measure));
    }

    /** A later script can give a map's name another meaning. The metric then begins again. */
    private Family familyOf(Metric metric, long now) {
        Family family = families.get(metric.name());
        if (family == null || !family.metric.equals(metric)) {
            family = new Family(metric, now);
            families.put(metric.name(), family);
        }
        return family;
    }

    private boolean hasRoom(Family family, int limit, long now) {
        if (family.series.size() >= limit && now - family.swept >= SWEEP_NANOS) {
            family.swept = now;
            family.series.values().removeIf(series -> now - series.changed >= STALE_NANOS);
        }
        boolean hasRoom = family.series.size() < limit;
        if (!hasRoom && !family.hasOverflowed) {
            family.hasOverflowed = true;
            warnings.accept(
                    "the metric " + family.metric.name() + " has " + limit
                            + " series, so further ones are added up under otel.metric.overflow; choose fewer events or values");
        }
        return hasRoom;
    }

    /** A copy of every metric that has a series, by name. */
    public synchronized List<Snapshot> snapshot() {
        List<Snapshot> all = new ArrayList<>();
        for (Family family : families.values()) {
            List<Point> points = new ArrayList<>(family.series.size());
            family.series.forEach(
                    (key, series) -> points.add(new Point(key, series.resource, series.start, series.measure.copy())));
            if (!points.isEmpty()) {
                all.add(new Snapshot(family.metric, points));
            }
        }
        return all;
    }
}
