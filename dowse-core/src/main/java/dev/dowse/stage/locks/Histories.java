package dev.dowse.stage.locks;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Wait;
import dev.dowse.event.profile.WaitKind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;

/** What each thread has lately done, so that a release can say what its holder did with the lock. */
final class Histories {
    static final int MOST_ACTORS = 1 << 12;
    private static final int MOST_STRETCHES = 128;

    /** A wait, or a sample. That has no length, and stands for {@code sampledNanos}. */
    record Stretch(long start, long end, long sampledNanos, Origin origin, Wait cause, Optional<WaitKind> kind) {
        long nanosWithin(long from, long to) {
            return start == end ? sampledNanos : Math.min(end, to) - Math.max(start, from);
        }

        /** What the thread did, in a few words. */
        String activity() {
            if (!cause.state().isBlocked()) {
                return cause.state() == Activity.RUNNING ? "running" : "waiting for a CPU";
            }
            return kind.map(WaitKind::label)
                    .or(cause::label)
                    .orElse(cause.state().label());
        }
    }

    /** In the order of their last use. */
    private final SequencedMap<Blocked.Actor, Deque<Stretch>> actors = new LinkedHashMap<>(16, 0.75f, true);

    void add(Event.OffCpu wait, Optional<WaitKind> kind) {
        add(new Stretch(wait.origin().timeNanos(), wait.endNanos(), 0, wait.origin(), wait.cause(), kind));
    }

    void add(Event.Sample sample) {
        long time = sample.origin().timeNanos();
        add(new Stretch(time, time, sample.cpuNanos(), sample.origin(), Wait.NONE, Optional.empty()));
    }

    private void add(Stretch stretch) {
        Deque<Stretch> history = actors.computeIfAbsent(Blocked.Actor.of(stretch.origin()), _ -> new ArrayDeque<>());
        history.add(stretch);
        if (history.size() > MOST_STRETCHES) {
            history.removeFirst();
        }
        if (actors.size() > MOST_ACTORS) {
            actors.pollFirstEntry();
        }
    }

    /** What is still known of what a thread did between two times, the latest first. */
    List<Stretch> between(Blocked.Actor actor, long from, long to) {
        List<Stretch> found = new ArrayList<>();
        Deque<Stretch> history = actors.get(actor);
        for (Stretch stretch : history == null ? List.<Stretch>of() : history.reversed()) {
            if (stretch.end() <= from) {
                break;
            }
            if (stretch.start() < to) {
                found.add(stretch);
            }
        }
        return found;
    }
}
