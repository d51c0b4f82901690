package dev.dowse.export.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MetricStoreTest {
    private static final Metric HITS = Metric.of("hits", Metric.Kind.COUNTER, "Hits.");

    private long now;
    private final MetricStore store =
            new MetricStore(new Resource(new Attributes(), new Attributes()), _ -> {}, () -> now);

    private void hit(int pod) {
        store.addOwn(HITS, new Attributes().with("pod", pod), 1);
    }

    private List<Attributes> series() {
        return store.snapshot().getFirst().points().stream()
                .map(point -> point.key().attributes())
                .toList();
    }

    @Test
    void onlyAFullMetricGivesUpItsStaleSeries() {
        IntStream.range(0, MetricStore.MOST_SERIES - 1).forEach(this::hit);
        now += MetricStore.STALE_NANOS;
        hit(0);
        hit(-1);
        assertThat(series()).hasSize(MetricStore.MOST_SERIES);

        hit(-2);
        assertThat(series())
                .containsExactly(
                        new Attributes().with("pod", 0),
                        new Attributes().with("pod", -1),
                        new Attributes().with("pod", -2));
    }

    @Test
    void textsThatDifferOnlyAfterTheCutShareASeries() {
        String start = "x" + "😀".repeat(255);
        store.addOwn(HITS, new Attributes().with("path", start + "a"), 1);
        store.addOwn(HITS, new Attributes().with("path", start + "b"), 1);

        assertThat(series()).containsExactly(new Attributes().with("path", start));
    }
}
