package dev.dowse.export.otlp;

import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.Metric;
import dev.dowse.export.model.MetricStore;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;

/** Counts what has become of one signal's items, for the end of a trace and as metrics. Any thread may call it. */
public final class Receipts {
    private static final Metric SENT = Metric.of(
            "dowse.otlp.sent", Metric.Kind.COUNTER, "Spans, data points and profiles that the collector has accepted.");
    private static final Metric DROPPED =
            Metric.of("dowse.otlp.dropped", Metric.Kind.COUNTER, "Spans, data points and profiles that were given up.");

    enum Reason {
        QUEUE_FULL,
        /** The collector has turned the items down for good. */
        REJECTED,
        /** The time for retries has run out. */
        TIMEOUT,
        SHUTDOWN
    }

    private final Signal signal;
    private final MetricStore store;
    private final AtomicLong sent = new AtomicLong();
    private final AtomicLong dropped = new AtomicLong();

    /** Every series begins at zero, so that Prometheus sees its first rise. */
    Receipts(Signal signal, MetricStore store) {
        this.signal = signal;
        this.store = store;
        sent(0);
        for (Reason reason : Reason.values()) {
            dropped(reason, 0);
        }
    }

    void sent(long count) {
        sent.addAndGet(count);
        store.addOwn(SENT, new Attributes().with("signal", signal.label()), (double) count);
    }

    void dropped(Reason reason, long count) {
        dropped.addAndGet(count);
        store.addOwn(
                DROPPED,
                new Attributes()
                        .with("signal", signal.label())
                        .with("reason", reason.name().toLowerCase(Locale.ROOT)),
                (double) count);
    }

    /** What is counted: spans, data points or profiles. */
    public String items() {
        return signal.items;
    }

    public long sent() {
        return sent.get();
    }

    public long dropped() {
        return dropped.get();
    }
}
