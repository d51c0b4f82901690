package dev.dowse.export.otlp;

import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import dev.dowse.export.model.Resource;
import dev.dowse.output.ProtoMessage;
import java.io.IOException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/** The thread that empties one signal's {@link Outbox}, and retries as the OTLP specification says. */
final class Sender {
    private static final long FIRST_BACKOFF_NANOS = Duration.ofMillis(250).toNanos();
    private static final long LONGEST_BACKOFF_NANOS = Duration.ofSeconds(10).toNanos();
    private static final long BETWEEN_WARNINGS_NANOS = Duration.ofMinutes(10).toNanos();

    /** How often a collector that gives no answer is tried as dowse ends, which it would otherwise always delay. */
    private static final int LAST_ATTEMPTS = 3;

    final Endpoint endpoint;
    final Outbox outbox;
    final Receipts receipts;
    private final Duration patience;
    private final Poster poster;
    private final Consumer<String> warnings;

    // Only the sender's own thread uses the fields from here on.
    private final Map<String, Long> lastWarnings = new HashMap<>();
    private long backoff = FIRST_BACKOFF_NANOS;
    private long notBefore = System.nanoTime();
    private boolean isThrottled;
    private boolean hasToldOfOutage;
    private int lastAttemptsLeft = LAST_ATTEMPTS;

    /** {@code patience} is how long one batch is tried. */
    Sender(
            Endpoint endpoint,
            Outbox.Limits limits,
            Duration patience,
            Receipts receipts,
            ScheduledExecutorService timer,
            Consumer<String> warnings) {
        this.endpoint = endpoint;
        this.outbox = new Outbox(limits, receipts);
        this.receipts = receipts;
        this.patience = patience;
        this.poster = new Poster(endpoint, timer);
        this.warnings = warnings;
        Thread.ofPlatform()
                .name("dowse-" + endpoint.signal.label() + "-out")
                .daemon()
                .start(this::run);
    }

    private void run() {
        try {
            List<Outbox.Item> batch = outbox.take();
            while (!batch.isEmpty() && deliver(requestOf(batch).toByteArray())) {
                batch = outbox.take();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            close();
        }
    }

    private static ByteString requestOf(List<Outbox.Item> batch) {
        if (batch.getFirst().resource().isEmpty()) {
            return batch.getFirst().bytes();
        }
        IdentityHashMap<Resource, List<ByteString>> byResource = new IdentityHashMap<>();
        batch.forEach(item -> byResource
                .computeIfAbsent(item.resource().orElseThrow(), _ -> new ArrayList<>())
                .add(item.bytes()));
        ProtoMessage request = new ProtoMessage();
        byResource.forEach((resource, items) ->
                Envelope.add(request, resource, scope -> items.forEach(item -> scope.message(Envelope.ITEM, item))));
        return request.drain();
    }

    /** Tries a request until it is settled. False if nothing more can be sent before the end. */
    private boolean deliver(byte[] request) throws InterruptedException {
        long giveUp = System.nanoTime() + patience.toNanos();
        while (lastAttemptsLeft > 0 && outbox.pauseUntil(notBefore, !isThrottled)) {
            if (attempt(request)) {
                return true;
            }
            if (notBefore - giveUp > 0) {
                outbox.settle(Long.MAX_VALUE, Receipts.Reason.TIMEOUT);
                return true;
            }
        }
        return false;
    }

    /** False if the request is to be tried again. */
    private boolean attempt(byte[] request) {
        Reply reply;
        try {
            reply = poster.post(request);
        } catch (IOException e) {
            if (outbox.isClosing() && lastAttemptsLeft-- == LAST_ATTEMPTS) {
                backoff = FIRST_BACKOFF_NANOS;
            }
            backOff(explain(e), Optional.empty());
            return false;
        }
        String words = reply.message().isBlank() ? "" : ": " + endpoint.quote(reply.message());
        if (reply.isRetryable()) {
            backOff("HTTP " + reply.status() + words, reply.retryAfter());
            return false;
        }
        backoff = FIRST_BACKOFF_NANOS;
        notBefore = System.nanoTime();
        lastAttemptsLeft = LAST_ATTEMPTS;
        outbox.settle(reply.isSuccess() ? reply.rejected() : Long.MAX_VALUE, Receipts.Reason.REJECTED);
        report(reply, words);
        return true;
    }

    private void report(Reply reply, String words) {
        String items = endpoint.signal.items;
        if (!reply.isSuccess()) {
            warn(
                    "refusal",
                    endpoint.url + " refuses " + items + " (HTTP " + reply.status() + words + "), so they are dropped; "
                            + adviceFor(reply.status()));
        } else if (reply.rejected() > 0 || !words.isEmpty()) {
            warn("partial success", endpoint.url + " has rejected " + reply.rejected() + " " + items + words);
        } else if (hasToldOfOutage) {
            warnings.accept(endpoint.url + " takes " + items + " again");
        }
        hasToldOfOutage = false;
    }

    private String adviceFor(int status) {
        return switch (status) {
            case 401, 403 -> "check the credentials in OTEL_EXPORTER_OTLP_HEADERS";
            case 404, 405 -> "check the URL, or set " + endpoint.signal.exporterVariable() + "=none";
            default -> status / 100 == 3 ? "give the URL that it redirects to" : "see the collector's log";
        };
    }

    private String explain(IOException failure) {
        if (failure.getCause() instanceof CertificateException) {
            return "its certificate is not trusted for that host; name its authority in OTEL_EXPORTER_OTLP_CERTIFICATE";
        }
        return failure instanceof UnknownHostException
                ? "the host is not known"
                : endpoint.quote(requireNonNullElse(failure.getMessage(), failure.toString()));
    }

    /** The jitter keeps the hosts of a fleet from all coming back at once. */
    private void backOff(String cause, Optional<Duration> retryAfter) {
        long jitter = ThreadLocalRandom.current().nextLong(backoff / 2);
        notBefore = System.nanoTime() + retryAfter.map(Duration::toNanos).orElse(backoff * 3 / 4) + jitter;
        isThrottled = retryAfter.isPresent();
        backoff = Math.min(backoff * 2, LONGEST_BACKOFF_NANOS);
        hasToldOfOutage |= warn(
                "outage",
                "cannot send " + endpoint.signal.items + " to " + endpoint.url + " (" + cause
                        + "); dowse keeps trying, and counts those that it has to drop");
    }

    /** False if the same kind of thing has been said lately. */
    private boolean warn(String kind, String message) {
        long now = System.nanoTime();
        Long last = lastWarnings.get(kind);
        boolean isDue = last == null || now - last >= BETWEEN_WARNINGS_NANOS;
        if (isDue) {
            lastWarnings.put(kind, now);
            warnings.accept(message);
        }
        return isDue;
    }

    /** Drops what is left, and ends an attempt that is under way. */
    void close() {
        outbox.close();
        poster.abort();
    }
}
