package dev.dowse.export.otlp;

import dev.dowse.export.model.MetricStore;
import java.time.Duration;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The receiver of OTLP, as dowse sees it: a sender for each signal that is on, so that none holds up another. */
public final class Collector {
    /** How long a batch is tried by default. It is longer than the specification's 30 s, to outlast a restart. */
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private static final Duration UNTIL_LAST_METRICS = Duration.ofSeconds(1);
    private static final Duration FOREVER = Duration.ofMillis(Integer.MAX_VALUE);

    private final Map<Signal, Sender> senders = new EnumMap<>(Signal.class);
    private final Supplier<List<MetricStore.Snapshot>> readings;
    private final Optional<OtlpSpans> spans;
    private final Optional<OtlpMetrics> metrics;
    private final Optional<OtlpProfiles> profiles;
    private final Optional<Future<?>> periodic;

    /** {@code base} is empty if the variables are to give it. {@code readings} gives the metrics as they are now. */
    public Collector(
            Optional<CollectorUrl> base,
            OtelVariables variables,
            MetricStore store,
            Supplier<List<MetricStore.Snapshot>> readings,
            ScheduledExecutorService timer,
            Consumer<String> warnings) {
        this.readings = readings;
        boolean isOff = variables.choice("OTEL_SDK_DISABLED", "false", "true").equals("true");
        // Every endpoint is checked before any thread starts.
        List<Endpoint> endpoints = Stream.of(Signal.values())
                .filter(signal -> !isOff && isOn(signal, variables))
                .map(signal -> new Endpoint(signal, base, variables))
                .toList();
        for (Endpoint endpoint : endpoints) {
            Signal signal = endpoint.signal;
            senders.put(
                    signal,
                    new Sender(
                            endpoint,
                            limitsOf(signal, variables),
                            patienceOf(signal, variables),
                            new Receipts(signal, store),
                            timer,
                            warnings));
        }
        this.spans = outboxOf(Signal.TRACES).map(outbox -> new OtlpSpans(outbox, store, variables));
        this.metrics = outboxOf(Signal.METRICS).map(outbox -> new OtlpMetrics(outbox, variables));
        this.profiles = outboxOf(Signal.PROFILES).map(OtlpProfiles::new);
        long period = variables.number("OTEL_METRIC_EXPORT_INTERVAL", 1, 60_000);
        this.periodic = metrics.map(
                _ -> timer.scheduleWithFixedDelay(this::sendMetrics, period, period, TimeUnit.MILLISECONDS));
    }

    private static boolean isOn(Signal signal, OtelVariables variables) {
        String name = signal.exporterVariable();
        return variables.allows(name, "otlp")
                || variables.choice(name, "otlp", "none").equals("otlp");
    }

    /** One dowse speaks for a whole host, so its queue of spans is larger than the specification's 2,048. */
    private static Outbox.Limits limitsOf(Signal signal, OtelVariables variables) {
        return switch (signal) {
            case TRACES -> {
                int queue = variables.number("OTEL_BSP_MAX_QUEUE_SIZE", 1, 32_768);
                yield new Outbox.Limits(
                        queue,
                        Math.min(queue, variables.number("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 1, 2048)),
                        Duration.ofMillis(variables.number("OTEL_BSP_SCHEDULE_DELAY", 0, 5000)));
            }
            // The delay lets the items of one reading go together.
            case METRICS -> new Outbox.Limits(Integer.MAX_VALUE, Integer.MAX_VALUE, Duration.ofMillis(100));
            case PROFILES -> new Outbox.Limits(Integer.MAX_VALUE, 1, Duration.ZERO);
        };
    }

    private static Duration patienceOf(Signal signal, OtelVariables variables) {
        return switch (signal) {
            case TRACES -> variables.timeout("OTEL_BSP_EXPORT_TIMEOUT", PATIENCE);
            case METRICS -> variables.timeout("OTEL_METRIC_EXPORT_TIMEOUT", PATIENCE);
            case PROFILES -> PATIENCE;
        };
    }

    private Optional<Outbox> outboxOf(Signal signal) {
        return Optional.ofNullable(senders.get(signal)).map(sender -> sender.outbox);
    }

    /** Readings have to be queued in the order in which they were taken. */
    private synchronized void sendMetrics() {
        metrics.ifPresent(out -> out.send(readings.get()));
    }

    public Optional<OtlpSpans> spans() {
        return spans;
    }

    public Optional<OtlpProfiles> profiles() {
        return profiles;
    }

    /** The URL of each signal that is on. */
    public List<String> urls() {
        return senders.values().stream()
                .map(sender -> sender.endpoint.url.toString())
                .toList();
    }

    public List<Receipts> receipts() {
        return senders.values().stream().map(sender -> sender.receipts).toList();
    }

    /** Sends what is queued, within the timeout of one attempt. The metrics go last, since they count the others. */
    public void close() {
        periodic.ifPresent(task -> task.cancel(false));
        List<Sender> others = senders.values().stream()
                .filter(sender -> sender.endpoint.signal != Signal.METRICS)
                .toList();
        try {
            others.forEach(Collector::beginClosing);
            await(others, UNTIL_LAST_METRICS);
            sendMetrics();
            Optional.ofNullable(senders.get(Signal.METRICS)).ifPresent(Collector::beginClosing);
            await(senders.values(), FOREVER);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            senders.values().forEach(Sender::close);
        }
    }

    private static void beginClosing(Sender sender) {
        sender.outbox.beginClosing(sender.endpoint.timeout);
    }

    private static void await(Collection<Sender> some, Duration most) throws InterruptedException {
        for (Sender sender : some) {
            sender.outbox.awaitClosed(most);
        }
    }
}
