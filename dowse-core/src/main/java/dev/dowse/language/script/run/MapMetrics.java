package dev.dowse.language.script.run;

import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.Measure;
import dev.dowse.export.model.Metric;
import dev.dowse.export.model.MetricStore;
import dev.dowse.export.model.Resource;
import dev.dowse.language.script.model.Action;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.Listing;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.ValueKind;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Exports a script's maps of numbers. What counts or adds up goes on through {@code clear()}; the rest are gauges. */
final class MapMetrics {
    private record Generation(ScriptMap map, long number) {}

    private final MetricStore store;
    private final Resource resource;
    private final Listing listing;

    /** What each map held at its last reading, which the store has already. */
    private final Map<Generation, Map<Attributes, Measure>> lastRead = new HashMap<>();

    MapMetrics(MetricStore store, Resource resource, Listing listing) {
        this.store = store;
        this.resource = resource;
        this.listing = listing;
    }

    /** Reads a map as it is now. */
    void read(ScriptMap map, long generation, Supplier<List<Row>> rows) {
        if (!isExported(map)) {
            return;
        }
        Metric metric = metricOf(map);
        Map<Attributes, Measure> now = new HashMap<>();
        Row.orZeroCount(map, rows.get()).forEach(row -> now.merge(labelsOf(row), measureOf(metric, row), Measure::add));
        if (!addsUp(map)) {
            store.replace(metric, resource, now);
            return;
        }
        Map<Attributes, Measure> before = lastRead.getOrDefault(new Generation(map, generation), Map.of());
        now.forEach((labels, measure) -> {
            Measure last = before.get(labels);
            Measure growth = last == null ? measure : measure.since(last);
            if (last == null || !growth.isZero()) {
                store.add(resource, labels, growth);
            }
        });
        lastRead.put(new Generation(map, generation), now);
    }

    /** Takes what a map has gained since its last reading, before that is thrown away. */
    void clear(ScriptMap map, long generation, Supplier<List<Row>> rows) {
        if (addsUp(map)) {
            read(map, generation, rows);
            lastRead.keySet().removeIf(old -> old.map.equals(map) && old.number <= generation);
        }
    }

    private static boolean isExported(ScriptMap map) {
        return map.value() instanceof ValueKind.Whole
                && !(map.aggregation() instanceof Aggregation.Series)
                && !map.name().startsWith("@_");
    }

    /** The kernel carries out {@code zero()} itself, so what that takes away cannot be kept. */
    private boolean addsUp(ScriptMap map) {
        return kindOf(map.aggregation()) != Metric.Kind.GAUGE
                && !listing.actions().contains(new Action.Zero(map));
    }

    private static Metric.Kind kindOf(Aggregation aggregation) {
        return switch (aggregation) {
            case Aggregation.Histogram _ -> Metric.Kind.BUCKETS;
            case Aggregation.Simple.COUNT -> Metric.Kind.COUNTER;
            case Aggregation.Simple.SUM -> Metric.Kind.TOTAL;
            case Aggregation.Simple.STATS -> Metric.Kind.HISTOGRAM;
            case Aggregation.Simple _, Aggregation.None _, Aggregation.Series _ -> Metric.Kind.GAUGE;
        };
    }

    private Metric metricOf(ScriptMap map) {
        Metric.Kind natural = kindOf(map.aggregation());
        Metric.Kind kind = natural.hasBuckets() || addsUp(map) ? natural : Metric.Kind.GAUGE;
        String name = "dowse.script" + map.name().replaceFirst("@(?=.)", ".").replace("@", "");
        // Prometheus gives these endings a meaning, and another map's series may have that very name.
        boolean isAmbiguous = name.matches(".*[._](bucket|count|sum|total)") && kind != Metric.Kind.COUNTER;
        List<Double> bounds = map.aggregation() instanceof Aggregation.Histogram histogram
                ? IntStream.rangeClosed(1, histogram.last())
                        .mapToObj(bucket ->
                                histogram.least(bucket).subtract(BigInteger.ONE).doubleValue())
                        .toList()
                : List.of();
        return new Metric(
                name + (isAmbiguous ? ".value" : ""),
                kind,
                false,
                bounds,
                "A script's map " + map.name() + ", of " + map.aggregation().description() + ".");
    }

    private static Attributes labelsOf(Row row) {
        Attributes labels = new Attributes();
        for (int i = 0; i < row.key.size(); i++) {
            labels.with(
                    row.key.size() == 1 ? "key" : "key" + i,
                    Attributes.textOf(row.key.get(i).toValue()));
        }
        return labels;
    }

    private static Measure measureOf(Metric metric, Row row) {
        Measure measure = new Measure(metric);
        row.buckets.forEach(measure::addToBucket);
        return switch (metric.kind()) {
            case BUCKETS -> measure;
            case HISTOGRAM -> measure.addToBucket(0, row.count()).add(numberOf(row.total()));
            case COUNTER, TOTAL, GAUGE -> measure.add(numberOf(row.number(1)));
        };
    }

    private static double numberOf(Datum.Whole value) {
        return Double.parseDouble(value.digits());
    }
}
