package dev.dowse.stage.profile;

import dev.dowse.event.Activity;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Wait;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;

/** The time of one thread, or of many that have ended. */
final class ThreadTally {
    /**
     * The most causes that are kept apart. A server can wait for any number of sockets, and be woken by any number of
     * clients.
     */
    private static final int MOST_CAUSES = 256;

    static final String OTHERS = "...";
    static final int NO_STACK = -1;

    /** A wait whose waker has no stack, and that stack's number. */
    record Cause(Wait plain, int wakerStack) {}

    record Key(Activity activity, int stack, Cause cause, Optional<String> inside) {}

    private static final class Sum {
        long count;
        long nanos;
    }

    private final int pid;
    private final int tid;
    private final Map<Key, Sum> sums = new HashMap<>();
    private final Set<Cause> causes = new HashSet<>();
    private int threads;
    final String comm;
    Optional<String> title = Optional.empty();

    ThreadTally(int pid, int tid, String comm) {
        this.pid = pid;
        this.tid = tid;
        this.comm = comm;
        this.threads = tid == 0 ? 0 : 1;
    }

    int size() {
        return sums.size();
    }

    void add(Key key, long count, long nanos) {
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

    void add(ThreadTally other) {
        threads += other.threads;
        addTimeOf(other);
    }

    boolean hasRunOrBlocked() {
        return sums.keySet().stream().anyMatch(key -> key.activity() != Activity.RUNNABLE);
    }

    void addTimeOf(ThreadTally other) {
        other.sums.forEach((key, sum) -> add(key, sum.count, sum.nanos));
    }

    ThreadProfile finish(IntFunction<Stack> stacks) {
        List<ThreadProfile.Row> rows = new ArrayList<>();
        sums.forEach((key, sum) -> rows.add(new ThreadProfile.Row(
                key.activity(),
                stacks.apply(key.stack()),
                whole(key.cause(), stacks),
                key.inside(),
                sum.count,
                sum.nanos)));
        rows.sort(Comparator.comparingLong(ThreadProfile.Row::nanos).reversed());
        return new ThreadProfile(pid, tid, comm, title, threads, rows);
    }

    private static Wait whole(Cause cause, IntFunction<Stack> stacks) {
        return cause.wakerStack() == NO_STACK
                ? cause.plain()
                : withWakerStack(cause.plain(), Optional.of(stacks.apply(cause.wakerStack())));
    }

    static Wait withWakerStack(Wait wait, Optional<Stack> stack) {
        return wait.withWaker(wait.waker()
                .map(waker -> new Wait.Waker(waker.isInterrupt(), waker.pid(), waker.tid(), waker.comm(), stack)));
    }
}
