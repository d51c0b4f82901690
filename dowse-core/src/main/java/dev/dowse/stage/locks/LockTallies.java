package dev.dowse.stage.locks;

import dev.dowse.event.Frame;
import dev.dowse.event.LockReport;
import dev.dowse.event.Stack;
import dev.dowse.event.profile.AwaitedLock;
import dev.dowse.event.profile.Provenance;
import dev.dowse.event.stream.DistinctStacks;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The tallies of all locks. Their memory does not grow with time, nor beyond a limit with the number of locks. */
final class LockTallies {
    private static final int MOST_LOCKS = 1 << 12;
    private static final int MOST_STACKS = 1 << 15;

    /** {@code place} is the waiters' own frame, where nothing else tells the lock from others. */
    private record Key(AwaitedLock lock, Optional<Frame> place) {}

    private final DistinctStacks stacks = new DistinctStacks(MOST_STACKS);
    private final Map<Key, LockTally> tallies = new HashMap<>();
    private final Map<Integer, Optional<Frame>> places = new HashMap<>();

    LockTally of(AwaitedLock lock, Stack waiter) {
        Key key = new Key(lock, Optional.empty());
        if (lock.isAnonymous() || (tallies.size() >= MOST_LOCKS && !tallies.containsKey(key))) {
            Optional<String> type = lock.symbol().filter(_ -> lock.isJavaObject());
            key = new Key(
                    new AwaitedLock(lock.type(), tallies.size() < MOST_LOCKS ? lock.pid() : 0, 0, type),
                    places.computeIfAbsent(stacks.numberOf(waiter), _ -> placeOf(waiter)));
        }
        return tallies.computeIfAbsent(key, added -> new LockTally(added.lock(), stacks));
    }

    private static Optional<Frame> placeOf(Stack stack) {
        return Provenance.ownFrameIn(stack.frames()).map(stack.frames()::get).map(Frame::generalised);
    }

    /** The collector moves a Java lock, so those of one class are one row if they are mostly waited for at one place. */
    private static Key rowOf(Key key, LockTally tally) {
        AwaitedLock lock = key.lock();
        return lock.isJavaObject()
                ? new Key(
                        new AwaitedLock(lock.type(), lock.pid(), 0, lock.symbol()),
                        placeOf(tally.waiters().getFirst().stack()))
                : key;
    }

    List<LockReport.Lock> finish() {
        return tallies.entrySet().stream()
                .collect(Collectors.toMap(
                        entry -> rowOf(entry.getKey(), entry.getValue()), Map.Entry::getValue, LockTally::plus))
                .values()
                .stream()
                .map(LockTally::finish)
                .sorted(Comparator.comparingLong((LockReport.Lock lock) -> -lock.totalNanos())
                        .thenComparing(LockReport.Lock::name))
                .toList();
    }
}
