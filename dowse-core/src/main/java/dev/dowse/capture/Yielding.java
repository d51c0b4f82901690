package dev.dowse.capture;

import dev.dowse.capture.rings.Deliveries;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Nice;
import java.util.OptionalInt;

/**
 * Lowers the priority of the decoder and of the JVM's compilers, for as long as the decoder keeps up. In a profile's
 * first seconds those three threads are all busy. They would take a CPU from the target, and the profile would then show
 * that wait as the target's own. Only the pump uses it.
 */
final class Yielding {
    /** This leaves a thread a tenth of a contended CPU. With less, it might hold up a collection, and so the pump. */
    private static final int NICER_BY = 10;

    private static final double MOST_QUEUED = 0.125;
    private static final long MOST_NANOS_BEHIND = 5_000_000_000L;

    private static volatile boolean ownsJvm;

    private final Deliveries deliveries;
    private boolean isDue;
    private OptionalInt former = OptionalInt.empty();
    private long keptUpAt;

    /** Says that the JVM is dowse's own. The threads of one that only uses the library are left alone. */
    static void allow() {
        ownsJvm = true;
    }

    Yielding(Deliveries deliveries, boolean isWanted) {
        this.deliveries = deliveries;
        this.isDue = isWanted && ownsJvm;
    }

    /** Call this every few milliseconds. Once the decoder has fallen behind, it keeps its former priority. */
    void review() {
        long now = System.nanoTime();
        if (isDue && Nice.canBeLowered()) {
            former = OptionalInt.of(Nice.ofThisThread());
            // The capture's own threads race the target, and a collection stops them too.
            Task.self().threads().stream()
                    .filter(thread -> !thread.comm().matches("dowse-.*|VM Thread"))
                    .forEach(thread -> Nice.set(thread.id(), former.getAsInt() + NICER_BY));
        }
        keptUpAt = isDue || deliveries.isEmpty() ? now : keptUpAt;
        isDue = false;
        if (now - keptUpAt > MOST_NANOS_BEHIND || deliveries.partInUse() > MOST_QUEUED) {
            end();
        }
    }

    void end() {
        former.ifPresent(nice -> Task.self().threads().forEach(thread -> Nice.set(thread.id(), nice)));
        former = OptionalInt.empty();
    }
}
