package dev.dowse.capture.rings;

import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;

/** The capture's own threads, which never keep a JVM alive. */
public final class Threads {
    private Threads() {}

    public static Thread start(String name, Runnable work) {
        return Thread.ofPlatform().name("dowse-" + name).daemon().start(work);
    }

    public static ScheduledExecutorService single(String name) {
        return Executors.newSingleThreadScheduledExecutor(named(name));
    }

    static ThreadFactory named(String name) {
        return Thread.ofPlatform().name("dowse-" + name).daemon().factory();
    }

    /**
     * Waits for a thread to end. The wait is not cut short by an interrupt, because native memory is freed next. The
     * interrupt is kept.
     */
    public static void join(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
