package dev.dowse.stage.locks;

import dev.dowse.event.Event;
import dev.dowse.event.Printable;
import dev.dowse.event.Stack;
import dev.dowse.event.Wait;
import dev.dowse.event.profile.AwaitedLock;
import dev.dowse.event.profile.IdleThreads;
import dev.dowse.event.profile.Provenance;
import dev.dowse.event.profile.WaitKind;
import dev.dowse.event.profile.WaitKinds;
import dev.dowse.wording.Durations;
import dev.dowse.wording.Setting;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;

/** Adds up the waits on futexes that no known function explains, so that a lock of another kind is not missed in silence. */
final class UnknownFutexes {
    private static final int MOST_STACKS = 1 << 10;

    private final IdentityHashMap<Stack, Optional<String>> callers = new IdentityHashMap<>();
    private final Map<String, Long> nanos = new HashMap<>();

    void add(Event.OffCpu wait, Stack stack, WaitKinds.Known known) {
        boolean wasWoken =
                wait.cause().waker().filter(waker -> !waker.isInterrupt()).isPresent();
        if (known.kind().isPresent() || !WaitKind.isOnFutex(wait.cause()) || !wasWoken) {
            return;
        }
        if (callers.size() >= MOST_STACKS) {
            callers.clear();
        }
        callers.computeIfAbsent(stack, _ -> callerIn(wait.cause(), stack))
                .filter(caller -> nanos.size() < MOST_STACKS || nanos.containsKey(caller))
                .ifPresent(caller -> nanos.merge(caller, wait.durationNanos(), Long::sum));
    }

    /** Empty for the waits of Go's scheduler, and for those that are known to be for work. */
    private static Optional<String> callerIn(Wait cause, Stack stack) {
        return Provenance.ownFrameIn(stack.frames())
                .filter(_ -> !AwaitedLock.calls(stack, "runtime.futex") && !IdleThreads.waitsForWork(cause, stack))
                .map(own -> stack.frames().get(own).generalised().label());
    }

    /** Present if these waits took longer than those for the locks that were found. */
    Optional<Event.Notice> notice(long lockNanos) {
        long total = nanos.values().stream().mapToLong(Long::longValue).sum();
        return nanos.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .filter(_ -> total > lockNanos)
                .map(longest -> new Event.Notice("threads also waited " + Durations.format(total)
                        + " on futexes of no known kind, longest in " + Printable.of(longest.getKey())
                        + "; a profile with " + Setting.WAKER_STACKS + " shows who woke them"));
    }
}
