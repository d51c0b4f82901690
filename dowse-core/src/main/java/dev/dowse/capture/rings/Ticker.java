package dev.dowse.capture.rings;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** A thread for a source's periodic work. An executor would only cancel work that throws; this also ends the trace. */
public final class Ticker implements AutoCloseable {
    private final ScheduledExecutorService timer;
    private final Deliveries deliveries;

    public Ticker(String name, Deliveries deliveries) {
        this.timer = Threads.single(name);
        this.deliveries = deliveries;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The failure is taken on the way.
    public void repeat(long periodNanos, Runnable work) {
        timer.scheduleAtFixedRate(
                () -> {
                    try {
                        work.run();
                    } catch (RuntimeException | Error e) {
                        deliveries.fail(e);
                        throw e;
                    }
                },
                periodNanos,
                periodNanos,
                TimeUnit.NANOSECONDS);
    }

    /** Ends the thread, and waits for work that is under way. */
    @Override
    public void close() {
        timer.close();
    }
}
