package dev.dowse;

import dev.dowse.capture.Capture;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.export.ExportedTrace;
import dev.dowse.export.Outlets;
import dev.dowse.export.TargetService;
import dev.dowse.export.otlp.Collector;
import dev.dowse.export.otlp.CollectorUrl;
import dev.dowse.export.prometheus.ListenAddress;
import dev.dowse.export.prometheus.MetricsServer;
import dev.dowse.plan.Plan;
import dev.dowse.request.RequestException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Serves metrics to Prometheus, and sends spans, metrics and profiles by OTLP.
 *
 * {@snippet :
 * Request request = Request.builder().target(Target.process(4711)).event("requests").build();
 * try (Exporter exporter = Exporter.builder().prometheus(":9464").otlp("http://localhost:4318").start();
 *         Tracer tracer = Tracer.attach(request)) {
 *     tracer.exportTo(exporter);
 * }
 * }
 *
 * <p>Any number of tracers and scripts can feed one exporter, at once or in turn, and its counters keep adding up. None of
 * them ever waits for a collector or a scrape: what does not fit in its bounded queues is dropped and counted. Any thread
 * may call it.
 */
public final class Exporter implements AutoCloseable {
    private final Outlets outlets;
    private final AtomicBoolean isClosed = new AtomicBoolean();

    /**
     * What has become of one signal's items. Once the exporter is closed, each item is in one of the two counts.
     *
     * @param signal {@code spans}, {@code data points} or {@code profiles}
     * @param sent how many the collector has accepted
     */
    public record Sent(String signal, long sent, long dropped) {
        @Override
        public String toString() {
            return signal + ": " + sent + " sent, " + dropped + " dropped";
        }
    }

    private Exporter(Outlets outlets) {
        this.outlets = outlets;
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Says where to export. An address or a URL of the wrong form throws {@link RequestException} at once. */
    public static final class Builder {
        private Optional<ListenAddress> address = Optional.empty();
        private boolean sendsOtlp;
        private Optional<CollectorUrl> base = Optional.empty();
        private Map<String, String> environment = System.getenv();
        private Consumer<String> warnings = Output::log;

        private Builder() {}

        /** Serves {@code /metrics} at {@code [HOST]:PORT}. The host is loopback unless it is given; port 0 is any. */
        public Builder prometheus(String hostAndPort) {
            address = Optional.of(ListenAddress.parse(hostAndPort));
            return this;
        }

        /** Sends to this base URL of OTLP/HTTP. {@code env} stands for that in {@code OTEL_EXPORTER_OTLP_ENDPOINT}. */
        public Builder otlp(String url) {
            base = url.equals("env")
                    ? Optional.empty()
                    : Optional.of(CollectorUrl.parse(url, "the collector's address"));
            sendsOtlp = true;
            return this;
        }

        /** Sets where the {@code OTEL_*} variables are looked up; by default in this process's environment. */
        public Builder environment(Map<String, String> variables) {
            environment = Map.copyOf(variables);
            return this;
        }

        /** Sets who is told of trouble with a collector or a variable, on any thread; by default the logger {@code dev.dowse}. */
        public Builder warnings(Consumer<String> receiver) {
            warnings = receiver;
            return this;
        }

        /**
         * Begins to listen. The collector need not be up yet.
         *
         * @throws RequestException if there is nowhere to export, the port is taken, or a URL or a file that a variable
         *     gives will not do
         */
        public Exporter start() {
            if (address.isEmpty() && !sendsOtlp) {
                throw new RequestException("an exporter has nowhere to export; add prometheus(...) or otlp(...)");
            }
            return new Exporter(new Outlets(new Outlets.Destinations(address, sendsOtlp, base), environment, warnings));
        }
    }

    /** Where {@code /metrics} is served, with the port that was taken. */
    public Optional<InetSocketAddress> prometheusAddress() {
        return outlets.server().map(MetricsServer::address);
    }

    /** Says where the exporter serves and sends, in lines for people. They have no password and no query. */
    public List<String> destinations() {
        return Stream.concat(
                        outlets.server().map(server -> "serving metrics at " + server.url()).stream(),
                        outlets
                                .collector()
                                .map(Collector::urls)
                                .map(urls -> urls.isEmpty()
                                        ? "sending nothing by OTLP, since the OTEL_* variables turn every signal off"
                                        : "sending to " + String.join(", ", urls))
                                .stream())
                .toList();
    }

    /** Whether single events become spans. If not, a summary gives the same metrics at less cost. */
    public boolean sendsSpans() {
        return outlets.collector().flatMap(Collector::spans).isPresent();
    }

    /** What has been sent by OTLP and what has been dropped, for each signal that has had any item. */
    public List<Sent> accounts() {
        return outlets.collector().stream()
                .flatMap(collector -> collector.receipts().stream())
                .map(receipts -> new Sent(receipts.items(), receipts.sent(), receipts.dropped()))
                .filter(account -> account.sent + account.dropped > 0)
                .toList();
    }

    Outlets outlets() {
        if (isClosed.get()) {
            throw new IllegalStateException("the exporter has been closed; close it after its tracers");
        }
        return outlets;
    }

    static ExportedTrace describe(Plan plan, Capture capture) {
        return new ExportedTrace(
                plan.request(),
                TargetService.of(plan),
                capture::now,
                work -> capture.afterRecords(new Delivery.Errand(work::run)));
    }

    /**
     * Sends what is queued, with a last reading of the metrics, and stops listening. It waits for the collector for about
     * {@code OTEL_EXPORTER_OTLP_TIMEOUT} at most. Close the tracers first. Closing again does nothing.
     */
    @Override
    public void close() {
        if (!isClosed.getAndSet(true)) {
            outlets.close();
        }
    }
}
