package dev.dowse.stage.locks;

import dev.dowse.event.Event;
import dev.dowse.event.LockReport;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.Totals;
import dev.dowse.event.Wait;
import dev.dowse.event.profile.AwaitedLock;
import dev.dowse.event.profile.WaitKinds;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Takes the waits for locks out of a stream, and gives their {@link LockReport} at the end. */
public final class Contention extends Stage {
    /** A thread whose wait has timed out looks at the lock, and within this time waits again. */
    private static final long RETRY_NANOS = 10_000_000;

    /** A thread can take the GIL after a timeout, use it, and soon wait for it anew. Only a retry is this quick. */
    private static final long GIL_RETRY_NANOS = 100_000;

    private static final Stack NO_STACK = new Stack(List.of(), Optional.of("no stack was taken"), List.of());

    private final Feed feed;
    private final WaitKinds kinds = new WaitKinds();
    private final IdentityHashMap<Stack, Boolean> releasing = new IdentityHashMap<>();
    private final Histories histories = new Histories();
    private final LockTallies tallies = new LockTallies();
    private final Blame blame = new Blame(histories, tallies);
    private final UnknownFutexes unexplained = new UnknownFutexes();
    private final GoLocks goLocks;

    /** The waits that have timed out, which their threads may go on with. */
    private final Map<Integer, Blocked> timedOut = new HashMap<>();

    /** By process, the last sample of a thread in Python code. */
    private final Map<Integer, Origin> interpreting = new HashMap<>();

    private final List<Event.OffCpu> cut = new ArrayList<>();
    private boolean hasSums;

    public Contention(Feed feed, EventSink next) {
        super(next);
        this.feed = feed;
        this.goLocks = new GoLocks(feed);
    }

    @Override
    public void span(SpanView span) {
        goLocks.accept(span).ifPresent(blame::add);
    }

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.OffCpu wait -> add(feed.window().clip(wait));
            case Event.ShortWaits waits -> addSum(waits);
            case Event.Sample sample -> add(sample);
            case Event.Unsampled(Origin last, long _) -> {
                interpreting.remove(last.tid());
                Optional.ofNullable(timedOut.remove(last.tid())).ifPresent(this::giveUp);
            }
            case Event.InThread _ -> {}
            case Event.Lost _ -> {
                blame.noteLoss();
                next.event(event);
            }
            case Event.Notice _, Event.Summary _, Event.Profile _, Event.Report _ -> next.event(event);
        }
    }

    private void add(Event.Sample sample) {
        histories.add(sample);
        Origin origin = sample.origin();
        Stack stack = origin.stack().orElse(NO_STACK);
        if (stack.kernelFrames().isEmpty()
                && !stack.frames().isEmpty()
                && stack.frames().getFirst().runtime().equals(Optional.of("python"))) {
            interpreting.put(origin.pid(), origin);
        }
    }

    private void add(Event.OffCpu wait) {
        Origin origin = wait.origin();
        Stack stack = origin.stack().orElse(NO_STACK);
        WaitKinds.Known known = kinds.of(wait.cause(), stack);
        // A goroutine's park is in no syscall. The probes show those that are for locks.
        AwaitedLock.Shape shape =
                known.lock().filter(_ -> wait.cause().syscall().isPresent()).orElse(null);
        histories.add(wait, known.kind());
        if (shape == null) {
            unexplained.add(wait, stack, known);
            return;
        }
        Blocked blocked = new Blocked(
                shape.at(origin.pid(), wait.cause()),
                Blocked.Actor.of(origin),
                stack,
                origin.timeNanos(),
                wait.endNanos(),
                wait.durationNanos(),
                shape.mayBeForReaders(wait.cause()),
                wait.cause()
                        .waker()
                        .filter(waker -> releases(waker, shape.type()))
                        .map(waker -> new Blocked.Wake(
                                wait.endNanos() - wait.runnableNanos(),
                                new Blocked.Actor(waker.tid(), 0),
                                waker.label(),
                                waker.stack())));
        boolean isGil = shape.type() == AwaitedLock.Type.GIL;
        Origin sample = isGil && blocked.release().isEmpty() ? interpreting.get(origin.pid()) : null;
        if (sample != null && sample.timeNanos() > blocked.start() && sample.timeNanos() < blocked.end()) {
            blame.addSampledHolder(blocked, sample);
        }
        long retry = isGil ? GIL_RETRY_NANOS : RETRY_NANOS;
        Blocked earlier = timedOut.remove(origin.tid());
        if (earlier != null && earlier.lock().equals(blocked.lock()) && blocked.start() - earlier.end() < retry) {
            blocked = blocked.after(earlier);
        } else if (earlier != null) {
            blame.add(earlier);
        }
        if (blocked.release().isPresent()) {
            blame.add(blocked);
            return;
        }
        timedOut.put(origin.tid(), blocked);
        if (wait.endNanos() >= feed.stopNanos()) {
            cut.add(wait);
        }
    }

    private void giveUp(Blocked blocked) {
        if (blocked.end() >= feed.stopNanos()) {
            timedOut.put(blocked.waiter().id(), blocked);
        } else {
            blame.add(blocked);
        }
    }

    /**
     * Whether a waker has released the lock. The sender of a signal has not. A runtime's waiters also wake each other, as
     * they release the mutex that guards their condition.
     */
    private boolean releases(Wait.Waker waker, AwaitedLock.Type type) {
        Stack stack = waker.stack().orElse(NO_STACK);
        if (releasing.size() > Histories.MOST_ACTORS) {
            releasing.clear();
        }
        return !waker.isInterrupt() && releasing.computeIfAbsent(stack, _ -> isRelease(stack, type));
    }

    private static boolean isRelease(Stack stack, AwaitedLock.Type type) {
        boolean isOnCondition =
                type == AwaitedLock.Type.GIL || type == AwaitedLock.Type.MONITOR || type == AwaitedLock.Type.JAVA_LOCK;
        List<String> inKernel = stack.kernelFrames().stream()
                .flatMap(frame -> frame.function().stream())
                .toList();
        return (inKernel.isEmpty()
                        || inKernel.stream().anyMatch(name -> name.contains(type.isOfFile() ? "locks_" : "futex")))
                && (!isOnCondition
                        || stack.frames().isEmpty()
                        || AwaitedLock.calls(stack, "cond_signal")
                        || AwaitedLock.calls(stack, "cond_broadcast"));
    }

    /** A sum hides the releases that ended its waits, so no holder of that lock can be told any more. */
    private void addSum(Event.ShortWaits waits) {
        Stack stack = waits.origin().stack().orElse(NO_STACK);
        kinds.of(waits.cause(), stack).lock().ifPresent(shape -> {
            hasSums = true;
            tallies.of(shape.at(waits.origin().pid(), waits.cause()), stack)
                    .addSum(stack, waits.count(), waits.durationNanos());
        });
    }

    @Override
    public void end(Totals totals) throws IOException {
        Map<Integer, Integer> owners = feed.inspector().owners(cut);
        timedOut.forEach((tid, blocked) ->
                Optional.ofNullable(owners.get(tid)).ifPresent(owner -> blame.addHolderAtEnd(blocked, owner)));
        timedOut.values().forEach(blame::add);
        blame.settleAll();
        if (hasSums) {
            next.event(new Event.Notice(
                    "some waits for locks were recorded as sums, which hide their holders; record with "
                            + Setting.LONG_WAITS + " at zero, and " + Setting.WAKER_STACKS));
        }
        List<LockReport.Lock> locks = tallies.finish();
        for (Event.Notice notice :
                unexplained
                        .notice(locks.stream()
                                .mapToLong(LockReport.Lock::totalNanos)
                                .sum())
                        .stream()
                        .toList()) {
            next.event(notice);
        }
        next.event(new LockReport(feed.startNanos(), feed.endNanos(), locks));
        next.end(totals);
    }
}
