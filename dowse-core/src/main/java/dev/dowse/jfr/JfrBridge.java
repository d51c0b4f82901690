package dev.dowse.jfr;

import dev.dowse.TraceException;
import dev.dowse.Tracer;
import dev.dowse.event.Totals;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Makes JDK Flight Recorder events of this JVM's slow system calls and waits, for any recording that is running.
 *
 * {@snippet :
 * try (JfrBridge bridge = JfrBridge.start(Duration.ofMillis(20))) {
 *     serve();
 * }
 * }
 *
 * <p>The events are {@code dowse.Syscall}, {@code dowse.Wait} and {@code dowse.Lost}. JFR lets no thread write in
 * another's name or at another time, so whose they are is in {@code thread} and {@code osThreadId}, and when in {@code
 * began} and {@code took}.
 */
public final class JfrBridge implements AutoCloseable {
    private final Tracer tracer;
    private final CompletableFuture<Totals> ended;

    private JfrBridge(Tracer tracer, JavaThreads threads) {
        this.tracer = tracer;
        this.ended = tracer.listen(new Translator(threads, tracer::instantOf));
    }

    /**
     * Returns once every syscall and wait that lasts at least this long is being taken.
     *
     * @throws TraceException if the host does not allow tracing
     */
    public static JfrBridge start(Duration threshold) {
        return start(threshold, "all");
    }

    /**
     * Like {@link #start(Duration)}, for some syscalls, in the syntax of {@code -e}: {@code %file,%network} or
     * {@code !futex}.
     */
    public static JfrBridge start(Duration threshold, String syscalls) {
        if (!EventSpec.parse(syscalls).stream().allMatch(EventSpec.Syscalls.class::isInstance)) {
            throw new RequestException("the bridge takes only syscalls, not '" + syscalls + "'; probes need a Tracer");
        }
        Request request = Request.builder()
                .target(Target.self())
                .event(syscalls)
                .minDuration(threshold)
                .longWaits(threshold)
                .build();
        JavaThreads threads = new JavaThreads();
        return new JfrBridge(Tracer.attach(request), threads);
    }

    /** Waits until all that has ended so far is in JFR's buffers, as before a dump. */
    public Totals flush() throws InterruptedException {
        return tracer.flush();
    }

    /** Writes the events that are left, and detaches. Closing again does nothing. */
    @Override
    public void close() {
        try (tracer) {
            tracer.stop();
            // A failure has been logged.
            ended.exceptionally(_ -> new Totals(0, 0, 0)).join();
        }
    }
}
