package dev.dowse.stage.threads;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadDump;
import dev.dowse.event.Totals;
import dev.dowse.event.Wait;
import dev.dowse.event.profile.AwaitedLock;
import dev.dowse.event.profile.WaitKind;
import dev.dowse.event.profile.WaitKinds;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Inspector;
import dev.dowse.stage.Stage;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Keeps the last that has been seen of each thread, and gives the {@link ThreadDump} at the end. */
public final class Dumper extends Stage {
    /** A thread that has come back from a wait has had a sample by then, if any are taken. */
    private static final long FRESH_NANOS = 10_000_000;

    /** Without its last event, a thread is taken to have ended if it has not been seen for this long. */
    private static final long ALIVE_NANOS = 100_000_000;

    private static final Stack NOT_SAMPLED = new Stack(List.of(), Optional.of("not sampled"), List.of());

    private final Feed feed;
    private final Map<Integer, Event.Time> latest = new HashMap<>();
    private final Set<Integer> outlivedTrace = new HashSet<>();
    private final WaitKinds kinds = new WaitKinds();

    public Dumper(Feed feed, EventSink next) {
        super(next);
        this.feed = feed;
    }

    @Override
    public void span(SpanView span) {}

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Unsampled last) {
            int tid = last.origin().tid();
            if (last.origin().timeNanos() < feed.stopNanos()) {
                latest.remove(tid);
            } else {
                outlivedTrace.add(tid);
                latest.putIfAbsent(tid, last);
            }
        } else if (event instanceof Event.Time time) {
            latest.merge(
                    time.origin().tid(),
                    time,
                    (one, other) -> one.origin().timeNanos() > other.origin().timeNanos() ? one : other);
        } else if (!(event instanceof Event.InThread)) {
            next.event(event);
        }
    }

    @Override
    public void end(Totals totals) throws IOException {
        long end = feed.endNanos();
        latest.values()
                .removeIf(seen -> end - seen.endNanos() > ALIVE_NANOS
                        && !outlivedTrace.contains(seen.origin().tid()));
        Inspector inspector = feed.inspector();
        Map<Integer, Integer> owners = inspector.owners(latest.values().stream()
                .flatMap(seen -> seen instanceof Event.OffCpu wait && (isStillBlocked(wait) || isPolling(wait))
                        ? Stream.of(wait)
                        : Stream.empty())
                .toList());
        List<ThreadDump.Entry> threads = latest.values().stream()
                .map(seen -> entry(seen, owners, inspector))
                .sorted(Comparator.comparingInt(
                                (ThreadDump.Entry thread) -> thread.origin().pid())
                        .thenComparingInt(thread -> thread.origin().tid()))
                .toList();
        if (threads.isEmpty()) {
            next.event(new Event.Notice("the target had no thread left when its stacks were taken; give "
                    + Setting.TIME_LIMIT + " a time at which it is still running"));
        }
        next.event(new ThreadDump(end, Deadlocks.among(threads), threads, goroutines(threads, inspector)));
        next.end(totals);
    }

    /** Whether a wait lasts until the end, and nothing has woken its thread by then. */
    private boolean isStillBlocked(Event.OffCpu wait) {
        return wait.cause().state().isBlocked() && wait.endNanos() - wait.runnableNanos() >= feed.endNanos();
    }

    /** Whether a wait for a lock has only just timed out, so that its thread is about to wait again. */
    private boolean isPolling(Event.OffCpu wait) {
        return !isOver(wait)
                && wait.cause().waker().filter(waker -> !waker.isInterrupt()).isEmpty()
                && kinds.of(wait.cause(), wait.origin().stack().orElse(NOT_SAMPLED))
                        .lock()
                        .filter(shape -> shape.type().isPolled())
                        .isPresent();
    }

    private boolean isOver(Event.Time seen) {
        return seen instanceof Event.OffCpu && feed.endNanos() - seen.endNanos() > FRESH_NANOS;
    }

    private ThreadDump.Entry entry(Event.Time seen, Map<Integer, Integer> owners, Inspector inspector) {
        Origin origin = seen.origin().withTimeNanos(feed.endNanos());
        boolean isOver = isOver(seen);
        Stack stack = origin.stack().filter(_ -> !isOver).orElse(NOT_SAMPLED);
        Wait cause =
                seen instanceof Event.Waiting waits && !isOver ? waits.cause().withWaker(Optional.empty()) : Wait.NONE;
        WaitKinds.Known known = kinds.of(cause, stack);
        Optional<AwaitedLock> lock = known.lock().map(shape -> shape.at(origin.pid(), cause));
        Integer owner = owners.get(origin.tid());
        // A thread that waits for the GIL wakes every few milliseconds, which ends the wait that the kernel knows of.
        boolean isTimed =
                lock.filter(found -> found.type() == AwaitedLock.Type.GIL).isEmpty();
        return new ThreadDump.Entry(
                origin.withStack(stack),
                cause,
                lock.map(found -> found.type().label()).or(() -> known.kind().map(WaitKind::label)),
                lock.isPresent()
                        ? lock.filter(found -> !found.isAnonymous()).map(AwaitedLock::name)
                        : awaited(cause, known),
                owner == null ? OptionalInt.empty() : OptionalInt.of(owner),
                seen instanceof Event.OffCpu wait && isStillBlocked(wait) && isTimed
                        ? OptionalLong.of(
                                feed.endNanos() - wait.origin().timeNanos() + inspector.waitedEarlier(origin.tid()))
                        : OptionalLong.empty());
    }

    /** A futex's address is left out where it is only that of the thread's own means of sleeping. */
    private static Optional<String> awaited(Wait cause, WaitKinds.Known known) {
        return cause.variable()
                .map(Wait.Variable::name)
                .filter(name -> !name.equals(Wait.Variable.STACK))
                .or(() -> cause.awaited()
                        .filter(_ -> known.kind().map(WaitKind::hasAddress).orElse(true)));
    }

    /** Those of each process that has a thread in Go's runtime. */
    private static List<ThreadDump.Goroutine> goroutines(List<ThreadDump.Entry> threads, Inspector inspector) {
        Map<Integer, Long> goCode = new TreeMap<>();
        Set<List<Long>> onThreads = new HashSet<>();
        for (ThreadDump.Entry thread : threads) {
            int pid = thread.origin().pid();
            thread.origin().goroutine().ifPresent(id -> onThreads.add(List.of((long) pid, id)));
            thread.stack().frames().stream()
                    .filter(frame -> frame.function()
                            .filter(name -> name.startsWith("runtime."))
                            .isPresent())
                    .filter(frame -> frame.runtime().isEmpty())
                    .findFirst()
                    .ifPresent(frame -> goCode.putIfAbsent(pid, frame.address()));
        }
        return goCode.entrySet().stream()
                .flatMap(process -> inspector.goroutines(process.getKey(), process.getValue()).stream())
                .filter(each -> !onThreads.contains(List.of((long) each.pid(), each.id())))
                .toList();
    }
}
