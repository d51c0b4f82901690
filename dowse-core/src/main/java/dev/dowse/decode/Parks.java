package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Wait;
import dev.dowse.plan.Plan;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;

/** Turns the times that goroutines are parked into waits of the threads that they have left; see parks.h. */
final class Parks {
    private record Goroutine(int pid, long address) {}

    /** {@code lost} is the count of losses when the park began. */
    private record Park(Origin origin, boolean isBlocked, int lost) {}

    private final Map<Goroutine, Park> open = new LinkedHashMap<>();
    private final Timelines timelines;
    private final long longWait;
    private final boolean wantsShortWaits;

    Parks(Plan plan, Timelines timelines) {
        this.timelines = timelines;
        this.longWait = plan.takesEachWait()
                ? 0
                : plan.request().time().longWaits().map(Duration::toNanos).orElse(Long.MAX_VALUE);
        this.wantsShortWaits = plan.timing().sumsWaits();
    }

    /** Takes a {@code struct park}, and gives the wait that it ends. */
    Optional<Event> accept(Origin sent, ByteBuffer data, int at) {
        Goroutine goroutine = new Goroutine(sent.pid(), data.getLong(at + Abi.Park.GOROUTINE));
        int step = data.get(at + Abi.Park.STEP);
        if (step == Abi.PARK_BEGUN) {
            Origin origin = new Origin(
                            data.getLong(at + Abi.Park.START), sent.pid(), sent.tid(), sent.comm(), sent.cpu())
                    .withStack(timelines.parkedStack(sent.tid()))
                    .withGoroutine(data.getLong(at + Abi.Park.GOROUTINE_ID))
                    .withInside(timelines.insideCall(data.getInt(at + Abi.Park.INSIDE_CALL)));
            open.put(
                    goroutine,
                    new Park(origin, data.get(at + Abi.Park.IS_BLOCKED) != 0, data.getInt(at + Abi.Header.LOST)));
            return Optional.empty();
        }
        return Optional.ofNullable(open.remove(goroutine))
                .filter(_ -> step == Abi.PARK_ENDED)
                .flatMap(park -> wait(park, data.getLong(at + Abi.Park.WOKEN), sent.timeNanos()));
    }

    /**
     * The waits of the goroutines that are still parked as their processes or the trace end.
     *
     * @param lost the count of losses now. A park that is older than a loss may have ended unseen.
     */
    List<Event> cut(IntPredicate endsPid, long time, int lost) {
        List<Event> waits = new ArrayList<>();
        open.forEach((goroutine, park) -> {
            long start = park.origin().timeNanos();
            if (endsPid.test(goroutine.pid()) && park.lost() == lost && time > start) {
                wait(park, park.isBlocked() ? time : start, time).ifPresent(waits::add);
            }
        });
        open.keySet().removeIf(goroutine -> endsPid.test(goroutine.pid()));
        return waits;
    }

    private Optional<Event> wait(Park park, long woken, long end) {
        long duration = end - park.origin().timeNanos();
        long runnable = woken == 0 ? 0 : end - woken;
        Activity state = park.isBlocked() ? Activity.SLEEPING : Activity.RUNNABLE;
        Wait cause = new Wait(state, Optional.empty(), Optional.empty(), Optional.empty());
        return duration >= longWait
                ? Optional.of(new Event.OffCpu(park.origin(), cause, duration, runnable))
                : Optional.<Event>of(new Event.ShortWaits(park.origin(), cause, 1, duration, runnable))
                        .filter(_ -> wantsShortWaits);
    }
}
