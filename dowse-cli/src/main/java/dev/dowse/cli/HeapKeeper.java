package dev.dowse.cli;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps the heap near the size of what is in use. The serial collector enlarges its old generation before it collects
 * that, up to a quarter of the machine's memory, and a lower maximum would refuse large programs and recordings.
 */
final class HeapKeeper {
    private static final Duration PERIOD = Duration.ofSeconds(1);

    private HeapKeeper() {}

    static void start() {
        Thread.ofPlatform().name("dowse-heap").daemon().start(HeapKeeper::keep);
    }

    private static void keep() {
        long least = Runtime.getRuntime().totalMemory();
        long limit = least;
        while (true) {
            LockSupport.parkNanos(PERIOD.toNanos());
            if (used() > limit) {
                System.gc();
                limit = Math.max(least, used() * 3 / 2);
            }
        }
    }

    private static long used() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
