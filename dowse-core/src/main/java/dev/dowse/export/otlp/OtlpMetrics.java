package dev.dowse.export.otlp;

import com.google.protobuf.ByteString;
import dev.dowse.export.model.Measure;
import dev.dowse.export.model.Metric;
import dev.dowse.export.model.MetricStore;
import dev.dowse.export.model.Resource;
import dev.dowse.output.ProtoMessage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Queues readings of the metrics: as totals, or as what has been added since the last reading. */
final class OtlpMetrics {
    /** The most points of one item, which keeps each request far below what collectors take. */
    private static final int MOST_POINTS = 500;

    private static final int NAME = 1;
    private static final int DESCRIPTION = 2;
    private static final int UNIT = 3;
    private static final int GAUGE = 5;
    private static final int SUM = 7;
    private static final int HISTOGRAM = 9;

    private static final int POINT = 1;
    private static final int TEMPORALITY = 2;
    private static final int IS_MONOTONIC = 3;
    private static final int DELTA = 1;
    private static final int CUMULATIVE = 2;

    private static final int START = 2;
    private static final int TIME = 3;
    private static final int NUMBER_VALUE = 4;
    private static final int NUMBER_ATTRIBUTE = 7;
    private static final int HISTOGRAM_COUNT = 4;
    private static final int HISTOGRAM_SUM = 5;
    private static final int HISTOGRAM_BUCKET = 6;
    private static final int HISTOGRAM_BOUND = 7;
    private static final int HISTOGRAM_ATTRIBUTE = 9;

    /** A series that has been given up and has come back has a new start. */
    private record SeriesId(Metric metric, MetricStore.Key key, Instant start) {}

    private final Outbox outbox;
    private final boolean prefersDeltas;
    private Map<SeriesId, Measure> lastMeasures = Map.of();
    private Instant lastTime = Instant.EPOCH;

    OtlpMetrics(Outbox outbox, OtelVariables variables) {
        this.outbox = outbox;
        this.prefersDeltas = !variables
                .choice("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE", "cumulative", "delta", "lowmemory")
                .equals("cumulative");
        variables.choice("OTEL_EXPORTER_OTLP_METRICS_DEFAULT_HISTOGRAM_AGGREGATION", "explicit_bucket_histogram");
    }

    void send(List<MetricStore.Snapshot> metrics) {
        Instant now = Instant.now();
        Map<SeriesId, Measure> measures = new HashMap<>();
        for (MetricStore.Snapshot snapshot : metrics) {
            Metric metric = snapshot.metric();
            Map<Resource, List<MetricStore.Point>> byResource = new LinkedHashMap<>();
            for (MetricStore.Point point : snapshot.points()) {
                byResource
                        .computeIfAbsent(point.resource(), _ -> new ArrayList<>())
                        .add(isDelta(metric) ? deltaOf(point, measures) : point);
            }
            byResource.forEach((resource, points) -> {
                for (int from = 0; from < points.size(); from += MOST_POINTS) {
                    List<MetricStore.Point> some = points.subList(from, Math.min(points.size(), from + MOST_POINTS));
                    outbox.add(new Outbox.Item(Optional.of(resource), encode(metric, some, now), some.size()));
                }
            });
        }
        lastMeasures = measures;
        lastTime = now;
    }

    private boolean isDelta(Metric metric) {
        return prefersDeltas
                && (metric.kind() == Metric.Kind.COUNTER || metric.kind().hasBuckets());
    }

    private MetricStore.Point deltaOf(MetricStore.Point point, Map<SeriesId, Measure> measures) {
        SeriesId id = new SeriesId(point.measure().metric(), point.key(), point.start());
        measures.put(id, point.measure());
        Measure last = lastMeasures.get(id);
        return last == null
                ? point
                : new MetricStore.Point(
                        point.key(), point.resource(), lastTime, point.measure().since(last));
    }

    private ByteString encode(Metric metric, List<MetricStore.Point> points, Instant now) {
        ProtoMessage message = new ProtoMessage()
                .text(NAME, metric.name())
                .text(DESCRIPTION, metric.help())
                .text(UNIT, metric.isTime() ? "s" : "");
        ProtoMessage data = message.begin(
                switch (metric.kind()) {
                    case GAUGE -> GAUGE;
                    case COUNTER, TOTAL -> SUM;
                    case HISTOGRAM, BUCKETS -> HISTOGRAM;
                });
        for (MetricStore.Point point : points) {
            ProtoMessage out = data.begin(POINT)
                    .fixed(START, Envelope.unixNanos(point.start()))
                    .fixed(TIME, Envelope.unixNanos(now));
            if (metric.kind().hasBuckets()) {
                histogram(
                        Envelope.attributes(
                                out, HISTOGRAM_ATTRIBUTE, point.key().attributes()),
                        point.measure());
            } else {
                Envelope.attributes(out, NUMBER_ATTRIBUTE, point.key().attributes())
                        .real(NUMBER_VALUE, point.measure().sum());
            }
            out.end();
        }
        if (metric.kind() != Metric.Kind.GAUGE) {
            data.number(TEMPORALITY, isDelta(metric) ? DELTA : CUMULATIVE);
        }
        if (metric.kind() == Metric.Kind.COUNTER) {
            data.number(IS_MONOTONIC, 1);
        }
        return data.end().drain();
    }

    private static void histogram(ProtoMessage point, Measure measure) {
        Metric metric = measure.metric();
        point.fixed(HISTOGRAM_COUNT, measure.count());
        if (metric.kind() == Metric.Kind.HISTOGRAM) {
            point.real(HISTOGRAM_SUM, measure.sum());
        }
        for (int i = 0; i <= metric.bounds().size(); i++) {
            point.fixed(HISTOGRAM_BUCKET, measure.bucket(i));
        }
        metric.bounds().forEach(bound -> point.real(HISTOGRAM_BOUND, metric.shown(bound)));
    }
}
