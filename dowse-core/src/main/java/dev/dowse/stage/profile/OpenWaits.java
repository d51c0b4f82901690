package dev.dowse.stage.profile;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.stage.Window;
import java.util.HashMap;
import java.util.Map;

/**
 * Counts each part of a lasting wait once. While a wait goes on, it is reported again and again from its start, as a sum of
 * no waits; when it ends, it is reported whole.
 */
public final class OpenWaits {
    /** A thread's waits are known by their starts, since those of its parked goroutines overlap its own. */
    private static final class Counted {
        long openStart = Long.MIN_VALUE;
        long openUntil;

        /** A last report of a wait can come after its end. */
        long endedStart = Long.MIN_VALUE;
    }

    private final Map<Integer, Counted> threads = new HashMap<>();

    /** The part of some time that has not been given before. */
    public Event.Time rest(Event.Time time) {
        Origin origin = time.origin();
        if (time instanceof Event.Unsampled) {
            threads.remove(origin.tid());
        }
        if (!(time instanceof Event.Waiting wait) || (wait.isSum() && wait.count() > 0)) {
            return time;
        }
        Counted counted = threads.computeIfAbsent(origin.tid(), _ -> new Counted());
        Event.OffCpu whole = new Event.OffCpu(origin, wait.cause(), wait.durationNanos(), wait.runnableNanos());
        boolean isKnown = origin.timeNanos() == counted.openStart;
        long from = counted.openUntil;
        if (wait instanceof Event.OffCpu) {
            counted.endedStart = origin.timeNanos();
        } else if (origin.timeNanos() == counted.endedStart) {
            return after(whole.endNanos(), whole);
        } else {
            counted.openStart = origin.timeNanos();
            counted.openUntil = whole.endNanos();
        }
        return isKnown ? after(from, whole) : whole;
    }

    /** The end of a wait that has been counted already. */
    private static Event.ShortWaits after(long nanos, Event.OffCpu whole) {
        Event.OffCpu rest = new Window(nanos, Long.MAX_VALUE).clip(whole);
        return new Event.ShortWaits(rest.origin(), rest.cause(), 0, rest.durationNanos(), rest.runnableNanos());
    }
}
