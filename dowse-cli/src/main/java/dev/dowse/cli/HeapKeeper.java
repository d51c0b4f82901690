package dev.dowse.cli;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps the heap near the size of what is in use. The serial collector enlarges its old generation before it collects
 * that, up to a quarter of the machine's memory, and a lower maximum would refuse large programs and recordings.
 */
final class HeapKeeper {
    private static final Duration PERIOD = Duration.ofSeconds(1);

    /** A smaller heap is not worth a collection. */
    private static final long LEAST_BYTES = 48 << 20;

    /** A heap that grows by more than this in a period is taking a burst of events, which a pause might lose. */
    private static final long CALM_BYTES = 10 << 20;

    private HeapKeeper() {}

    static void start() {
        Thread.ofPlatform().name("dowse-heap").daemon().start(HeapKeeper::keep);
    }

    private static void keep() {
        long initial = Runtime.getRuntime().totalMemory();
        long limit = LEAST_BYTES;
        while (true) {
            long before = used();
            LockSupport.parkNanos(PERIOD.toNanos());
            if (used() > limit && (used() > initial || used() - before < CALM_BYTES)) {
                System.gc();
                limit = Math.max(LEAST_BYTES, used() * 3 / 2);
            }
        }
    }

    private static long used() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
