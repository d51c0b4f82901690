package dev.dowse.capture.rings;

import java.time.Duration;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A thread for a source's timed work. An executor would only cancel work that throws; this also ends the trace. */
@SuppressWarnings("FutureReturnValueIgnored") // The failure is taken on the way.
public final class Ticker implements AutoCloseable {
    private final ScheduledThreadPoolExecutor timer;
    private final Deliveries deliveries;

    public Ticker(String name, Deliveries deliveries) {
        this.timer = new ScheduledThreadPoolExecutor(1, Threads.named(name), new ThreadPoolExecutor.DiscardPolicy());
        this.deliveries = deliveries;
        timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    public void repeat(long periodNanos, Runnable work) {
        timer.scheduleAtFixedRate(guarded(work), periodNanos, periodNanos, TimeUnit.NANOSECONDS);
    }

    /** Does something once, unless the ticker is closed before that is due. */
    public void after(Duration delay, Runnable work) {
        timer.schedule(guarded(work), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    private Runnable guarded(Runnable work) {
        return () -> {
            try {
                work.run();
            } catch (RuntimeException | Error e) {
                deliveries.fail(e);
                throw e;
            }
        };
    }

    /** Ends the thread, and waits for work that is due or under way. */
    @Override
    public void close() {
        timer.close();
    }
}
