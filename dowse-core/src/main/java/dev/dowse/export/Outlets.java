package dev.dowse.export;

import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.export.model.MetricStore;
import dev.dowse.export.model.Resource;
import dev.dowse.export.otlp.Collector;
import dev.dowse.export.otlp.CollectorUrl;
import dev.dowse.export.otlp.OtelVariables;
import dev.dowse.export.prometheus.ListenAddress;
import dev.dowse.export.prometheus.MetricsServer;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Tap;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the traces of one exporter share: the metrics, their server, and the collector. */
public final class Outlets implements AutoCloseable {
    /** How long a reading waits for the traces. One whose output has stalled is then read as it last was. */
    private static final Duration TO_CATCH_UP = Duration.ofSeconds(1);

    final Resources resources;
    final MetricStore store;
    final Optional<Collector> collector;
    private final Optional<MetricsServer> server;
    private final Set<ExportStage> stages = ConcurrentHashMap.newKeySet();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
            1, Thread.ofPlatform().name("dowse-export").daemon().factory(), new ThreadPoolExecutor.DiscardPolicy());

    /** Where to export. {@code base} is empty if the variables are to give the collector's URL. */
    public record Destinations(Optional<ListenAddress> address, boolean sendsOtlp, Optional<CollectorUrl> base) {}

    public Outlets(Destinations wanted, Map<String, String> environment, Consumer<String> warnings) {
        OtelVariables variables = new OtelVariables(environment, warnings);
        timer.setRemoveOnCancelPolicy(true);
        this.resources = new Resources(variables);
        this.store = new MetricStore(resources.own(), warnings, System::nanoTime);
        this.server = wanted.address.map(address -> new MetricsServer(address, resources.host(), this::read));
        try {
            this.collector = wanted.sendsOtlp
                    ? Optional.of(new Collector(wanted.base, variables, store, this::read, timer, warnings))
                    : Optional.empty();
        } catch (RuntimeException e) {
            server.ifPresent(MetricsServer::close);
            throw e;
        }
    }

    public Optional<MetricsServer> server() {
        return server;
    }

    public Optional<Collector> collector() {
        return collector;
    }

    public MetricStore store() {
        return store;
    }

    /** The resource of what is added up over a trace's whole target. */
    public Resource resourceOf(ExportedTrace trace) {
        return new Services(resources, trace.target()).ofSum(Optional.empty());
    }

    /** One trace's part in the export. The thread that takes the events closes it, when the trace has ended. */
    public final class Feeder implements Tap, AutoCloseable {
        private final ExportedTrace trace;
        private final Runnable readMore;
        private @Nullable ExportStage stage;

        private Feeder(ExportedTrace trace, Runnable readMore) {
            this.trace = trace;
            this.readMore = readMore;
        }

        @Override
        public EventSink open(Feed feed, Supplier<Totals> totals, EventSink next) {
            stage = new ExportStage(Outlets.this, trace, readMore, feed, totals, next);
            stages.add(stage);
            return stage;
        }

        @Override
        public void close() {
            if (stage != null) {
                stage.finish();
                stages.remove(stage);
            }
        }
    }

    /** {@code readMore} adds to the metrics what is in no event. The thread that takes the events runs it. */
    public Feeder feeder(ExportedTrace trace, Runnable readMore) {
        return new Feeder(trace, readMore);
    }

    Future<?> repeat(Duration period, Runnable work) {
        return timer.scheduleWithFixedDelay(work, period.toNanos(), period.toNanos(), TimeUnit.NANOSECONDS);
    }

    private List<MetricStore.Snapshot> read() {
        long deadline = System.nanoTime() + TO_CATCH_UP.toNanos();
        try {
            for (CountDownLatch done : stages.stream().map(ExportStage::catchUp).toList()) {
                if (!done.await(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                    break;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return store.snapshot();
    }

    @Override
    public void close() {
        collector.ifPresent(Collector::close);
        server.ifPresent(MetricsServer::close);
        timer.shutdownNow();
    }
}
