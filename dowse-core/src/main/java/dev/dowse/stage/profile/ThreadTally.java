package dev.dowse.stage.profile;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Wait;
import dev.dowse.event.Workload;
import dev.dowse.event.stream.DistinctStacks;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;

/** The time of one thread, or of many that have ended. */
final class ThreadTally {
    /**
     * The most causes that are kept apart. A server can wait for any number of sockets, and be woken by any number of
     * clients.
     */
    private static final int MOST_CAUSES = 256;

    static final String OTHERS = "...";
    private static final int NO_STACK = -1;
    private static final Stack NOT_SAMPLED = new Stack(List.of(), Optional.of("not sampled"), List.of());

    /** A wait whose waker has no stack, and that stack's number. */
    private record Cause(Wait plain, int wakerStack) {}

    private record Key(Activity activity, int stack, Cause cause, Optional<String> inside) {}

    private static final class Sum {
        long count;
        long nanos;
    }

    private final int pid;
    private final int tid;
    private final Map<Key, Sum> sums = new HashMap<>();
    private final Set<Cause> causes = new HashSet<>();
    private final DistinctStacks stacks;
    private Optional<String> title = Optional.empty();
    private Optional<Workload> workload = Optional.empty();
    final String comm;
    int threads;

    /** Tallies that are to be added to each other share their {@code stacks}. */
    ThreadTally(int pid, int tid, String comm, DistinctStacks stacks) {
        this.pid = pid;
        this.tid = tid;
        this.comm = comm;
        this.stacks = stacks;
        this.threads = tid == 0 ? 0 : 1;
    }

    int size() {
        return sums.size();
    }

    Optional<Workload> workload() {
        return workload;
    }

    /** Keeps the last title and the last workload that are known. */
    void describe(Optional<String> newTitle, Optional<Workload> newWorkload) {
        title = newTitle.isPresent() ? newTitle : title;
        workload = newWorkload.isPresent() ? newWorkload : workload;
    }

    void add(Event.Time time) {
        Origin origin = time.origin();
        int stack = stacks.numberOf(origin.stack().orElse(NOT_SAMPLED));
        Cause cause = causeOf(time instanceof Event.Waiting waits ? waits.cause() : Wait.NONE);
        Function<Activity, Key> key = activity -> new Key(activity, stack, cause, origin.inside());
        switch (time) {
            case Event.Sample sample -> add(key.apply(Activity.RUNNING), 1, sample.cpuNanos());
            case Event.Unsampled rest -> add(key.apply(Activity.RUNNING), 0, rest.cpuNanos());
            case Event.Waiting waits -> {
                add(key.apply(waits.cause().state()), waits.count(), waits.durationNanos() - waits.runnableNanos());
                add(key.apply(Activity.RUNNABLE), waits.count(), waits.runnableNanos());
            }
        }
    }

    void add(ThreadProfile.Row row) {
        add(
                new Key(row.activity(), stacks.numberOf(row.stack()), causeOf(row.cause()), row.inside()),
                row.count(),
                row.nanos());
    }

    private Cause causeOf(Wait wait) {
        Stack wakerStack = wait.waker().flatMap(Wait.Waker::stack).orElse(null);
        return wakerStack == null
                ? new Cause(wait, NO_STACK)
                : new Cause(withWakerStack(wait, Optional.empty()), stacks.numberOf(wakerStack));
    }

    private void add(Key key, long count, long nanos) {
        if (nanos > 0) {
            Sum sum = sums.get(key);
            sum = sum != null ? sum : sums.computeIfAbsent(bounded(key), _ -> new Sum());
            sum.count += count;
            sum.nanos += nanos;
        }
    }

    private Key bounded(Key key) {
        if (causes.size() < MOST_CAUSES) {
            causes.add(key.cause());
        }
        if (causes.contains(key.cause())) {
            return key;
        }
        Wait wait = key.cause().plain();
        Wait vague = new Wait(wait.state(), wait.syscall(), wait.awaited().map(_ -> OTHERS), Optional.empty());
        return new Key(key.activity(), key.stack(), new Cause(vague, NO_STACK), key.inside());
    }

    boolean hasRunOrBlocked() {
        return sums.keySet().stream().anyMatch(key -> key.activity() != Activity.RUNNABLE);
    }

    void addTimeOf(ThreadTally other) {
        other.sums.forEach((key, sum) -> add(key, sum.count, sum.nanos));
    }

    ThreadProfile finish() {
        return finish(stacks::get);
    }

    /** {@code made} gives the stack of a number. */
    ThreadProfile finish(IntFunction<Stack> made) {
        List<ThreadProfile.Row> rows = new ArrayList<>();
        sums.forEach((key, sum) -> rows.add(new ThreadProfile.Row(
                key.activity(),
                made.apply(key.stack()),
                whole(key.cause(), made),
                key.inside(),
                sum.count,
                sum.nanos)));
        rows.sort(Comparator.comparingLong(ThreadProfile.Row::nanos).reversed());
        return new ThreadProfile(pid, tid, comm, title, workload, threads, rows);
    }

    private static Wait whole(Cause cause, IntFunction<Stack> stacks) {
        return cause.wakerStack() == NO_STACK
                ? cause.plain()
                : withWakerStack(cause.plain(), Optional.of(stacks.apply(cause.wakerStack())));
    }

    private static Wait withWakerStack(Wait wait, Optional<Stack> stack) {
        return wait.withWaker(wait.waker()
                .map(waker -> new Wait.Waker(waker.isInterrupt(), waker.pid(), waker.tid(), waker.comm(), stack)));
    }
}
