package dev.dowse.stage.locks;

import dev.dowse.event.LockReport;
import dev.dowse.event.Origin;
import dev.dowse.event.profile.AwaitedLock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Divides each wait among those who held its lock meanwhile. A lock that has sleepers wakes one at each release, so the
 * releases cut a wait into stretches, each of which belongs to whoever ended it. Between a release and the moment that
 * its waiter runs, the lock can change hands unseen.
 */
final class Blame {
    /** A release is known only once its waiter has run, so a wait is divided this long after its end. */
    private static final long DELAY_NANOS = 1_000_000_000;

    private static final int MOST_UNSETTLED = 1 << 14;
    private static final int MOST_RELEASES = 1 << 16;
    private static final int MOST_LOSSES = 1 << 10;

    /** A release, and when the waiter that it woke was running. */
    private static final class Release {
        final AwaitedLock lock;
        final long time;
        final long handedOver;
        final Blocked.Actor holder;
        final Blocked.Actor woken;
        final LockTally.Section section;

        /** That which gave the lock to this one's holder. */
        @Nullable
        Release previous;

        Release(Blocked blocked, Blocked.Wake wake, LockTally.Section section) {
            this.lock = blocked.lock();
            this.time = wake.time();
            this.handedOver = blocked.end();
            this.holder = wake.holder();
            this.woken = blocked.waiter();
            this.section = section;
        }
    }

    /** A lock, and one of the threads that its releases have woken. */
    private record Grant(AwaitedLock lock, Blocked.Actor woken) {}

    private record Unsettled(
            Blocked blocked, LockTally tally, @Nullable Release own) {}

    private final Histories histories;
    private final LockTallies tallies;
    private final Map<AwaitedLock, NavigableMap<Long, Release>> releases = new HashMap<>();
    private final Deque<Release> inOrder = new ArrayDeque<>();
    private final Map<Grant, Release> lastWakes = new HashMap<>();
    private final Deque<Unsettled> unsettled = new ArrayDeque<>();

    /** The times around each loss, between which releases may be missing. */
    private final NavigableSet<Long> losses = new TreeSet<>();

    private long latest;
    private boolean followsLoss;

    /** No release before this time is known any more. */
    private long forgottenUntil;

    Blame(Histories histories, LockTallies tallies) {
        this.histories = histories;
        this.tallies = tallies;
    }

    void noteLoss() {
        followsLoss = true;
        losses.add(latest);
        while (losses.size() > MOST_LOSSES) {
            forgottenUntil = Math.max(forgottenUntil, losses.removeFirst());
        }
    }

    void add(Blocked blocked) {
        latest = Math.max(latest, blocked.end());
        if (followsLoss) {
            followsLoss = false;
            losses.add(latest);
        }
        LockTally tally = tallies.of(blocked.lock(), blocked.stack());
        tally.addWait(blocked.stack(), blocked.nanos());
        LockReport.Evidence evidence = blocked.mayBeForReaders() && !isWritersRelease(blocked)
                ? LockReport.Evidence.LAST_READER
                : LockReport.Evidence.RELEASED;
        Release own = blocked.release()
                .map(wake -> note(blocked, tally, wake, evidence))
                .orElse(null);
        unsettled.add(new Unsettled(blocked, tally, own));
        while (unsettled.size() > MOST_UNSETTLED
                || unsettled.getFirst().blocked().end() < latest - DELAY_NANOS) {
            settle(unsettled.removeFirst());
            if (unsettled.isEmpty()) {
                return;
            }
        }
    }

    private static boolean isWritersRelease(Blocked blocked) {
        return blocked.release()
                .flatMap(Blocked.Wake::stack)
                .filter(stack -> Stream.of("wrunlock", "WriteLock.unlock", "unlockWrite")
                        .anyMatch(name -> AwaitedLock.calls(stack, name)))
                .isPresent();
    }

    /** Notes who holds the lock of a wait that the end of tracing has cut. */
    void addHolderAtEnd(Blocked blocked, int owner) {
        Blocked.Actor holder = new Blocked.Actor(owner, 0);
        String name = histories.between(holder, 0, Long.MAX_VALUE).stream()
                .findFirst()
                .map(stretch -> stretch.origin().comm() + "/")
                .orElse("");
        Blocked.Wake wake = new Blocked.Wake(blocked.end(), holder, name + owner, Optional.empty());
        note(blocked, tallies.of(blocked.lock(), blocked.stack()), wake, LockReport.Evidence.STILL_HELD);
    }

    /** Notes who held the GIL throughout a wait that timed out. A release meanwhile would have woken a waiter. */
    void addSampledHolder(Blocked blocked, Origin sample) {
        Blocked.Wake wake = new Blocked.Wake(
                blocked.end(), Blocked.Actor.of(sample), sample.comm() + "/" + sample.tid(), sample.stack());
        note(blocked, tallies.of(blocked.lock(), blocked.stack()), wake, LockReport.Evidence.SAMPLED);
    }

    private Release note(Blocked blocked, LockTally tally, Blocked.Wake wake, LockReport.Evidence evidence) {
        NavigableMap<Long, Release> ofLock = releases.computeIfAbsent(blocked.lock(), _ -> new TreeMap<>());
        Release given = lastWakes.get(new Grant(blocked.lock(), wake.holder()));
        Release previous = given != null && given.time < wake.time() ? given : null;
        Map.Entry<Long, Release> before = isChained(blocked.lock()) ? null : ofLock.lowerEntry(wake.time());
        long from = Math.max(
                blocked.start(),
                Math.max(
                        previous == null ? 0 : previous.handedOver, before == null ? 0 : before.getValue().handedOver));
        LockTally.Section section =
                tally.section(evidence, wake, histories.between(wake.holder(), from, wake.time()), from);
        Release release = new Release(blocked, wake, section);
        release.previous = previous;
        ofLock.put(wake.time(), release);
        lastWakes.put(new Grant(blocked.lock(), blocked.waiter()), release);
        inOrder.add(release);
        if (inOrder.size() > MOST_RELEASES) {
            forget(inOrder.removeFirst());
        }
        return release;
    }

    private void forget(Release release) {
        release.previous = null;
        lastWakes.remove(new Grant(release.lock, release.woken), release);
        forgottenUntil = Math.max(forgottenUntil, release.time);
        releases.computeIfPresent(release.lock, (_, ofLock) -> {
            ofLock.remove(release.time, release);
            return ofLock.isEmpty() ? null : ofLock;
        });
    }

    /** Whether other locks look the same as this one. Only the releases that led to a wait's own then count for it. */
    private static boolean isChained(AwaitedLock lock) {
        return lock.isAnonymous() || lock.type() == AwaitedLock.Type.FILE_RANGE;
    }

    void settleAll() {
        while (!unsettled.isEmpty()) {
            settle(unsettled.removeFirst());
        }
    }

    private void settle(Unsettled wait) {
        Blocked blocked = wait.blocked();
        LockTally tally = wait.tally();
        Long loss = losses.ceiling(blocked.start());
        long left = blocked.nanos();
        if ((loss == null || loss > blocked.end()) && !tally.hasSums()) {
            List<Release> during = releasesDuring(wait);
            long cursor = Math.max(blocked.start(), forgottenUntil);
            for (Release release : during) {
                // The waiter got the lock between two waits that were taken for one, from a holder that woke nobody.
                if (release.holder.equals(blocked.waiter())) {
                    cursor = Math.max(cursor, release.time);
                    continue;
                }
                long held = Math.clamp(release.time - cursor, 0, left);
                cursor = Math.max(cursor, release.time);
                long handing = Math.clamp(Math.min(release.handedOver, blocked.end()) - cursor, 0, left - held);
                cursor += handing;
                release.section.blame(held);
                tally.addHandingOver(handing);
                left -= held + handing;
            }
        }
        tally.addUnknown(left);
    }

    /** In the order of time. */
    private List<Release> releasesDuring(Unsettled wait) {
        Blocked blocked = wait.blocked();
        NavigableMap<Long, Release> ofLock = releases.getOrDefault(blocked.lock(), Collections.emptyNavigableMap());
        if (!isChained(blocked.lock())) {
            return List.copyOf(
                    ofLock.subMap(blocked.start(), true, blocked.end(), true).values());
        }
        List<Release> chain = new ArrayList<>();
        Release last = wait.own() != null ? wait.own() : lastWakes.get(new Grant(blocked.lock(), blocked.waiter()));
        for (Release release = last; release != null && release.time >= blocked.start(); release = release.previous) {
            chain.add(release);
        }
        return chain.reversed();
    }
}
