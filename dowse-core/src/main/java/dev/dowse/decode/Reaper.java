package dev.dowse.decode;

import dev.dowse.linux.sys.Libc;
import java.util.HashSet;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * Finds the threads whose last records were lost, so that what is kept of them can go. The decoder can be far behind,
 * so a thread that is found to have ended is given up only once the records have passed that moment.
 */
final class Reaper {
    /** Records of different rings are only nearly in order. */
    private static final long MARGIN_NANOS = 1_000_000_000;

    private final Set<Integer> ended = new HashSet<>();
    private final IntConsumer forget;
    private long looked;
    private boolean hasLoss;

    Reaper(IntConsumer forget) {
        this.forget = forget;
    }

    void noteLoss() {
        hasLoss = true;
    }

    boolean wantsToLook(long now) {
        return hasLoss && ended.isEmpty() && now - looked > MARGIN_NANOS;
    }

    /** {@code now} gives the time before which a thread that is gone has sent its last record. */
    void look(Stream<Integer> kept, LongSupplier now) {
        kept.distinct().filter(Libc::isGone).forEach(ended::add);
        looked = now.getAsLong();
        hasLoss = false;
    }

    /** Forgets the threads that have ended, once the records have passed that moment. Call it before each record. */
    void pass(int tid, long time) {
        if (ended.isEmpty() || time <= looked) {
            return;
        }
        // If this id was an ended thread's, it is another thread's by now.
        ended.remove(tid);
        if (time > looked + MARGIN_NANOS) {
            ended.forEach(forget::accept);
            ended.clear();
        }
    }
}
