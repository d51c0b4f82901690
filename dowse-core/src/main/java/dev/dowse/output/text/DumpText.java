package dev.dowse.output.text;

import dev.dowse.event.Activity;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadDump;
import dev.dowse.event.Wait;
import dev.dowse.event.profile.IdleThreads;
import dev.dowse.event.profile.WaitKinds;
import dev.dowse.event.stream.DistinctStacks;
import dev.dowse.output.text.TextBuffer.Style;
import dev.dowse.wording.Durations;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Lays out a dump of threads: the deadlocks, and then the threads that read alike with their stack. */
final class DumpText {
    private static final int MOST_NAMED = 4;

    /** The order of the groups. */
    private enum Rank {
        DEADLOCKED,
        HOLDS,
        WAITS_FOR_LOCK,
        RUNS,
        WAITS,
        IDLE
    }

    /** {@code doing} says what the threads do, and {@code stack} is the number of their stack. */
    private record Key(Rank rank, boolean areGoroutines, String doing, int stack) {}

    private static final class Group {
        final List<String> names = new ArrayList<>();
        final Set<String> awaited = new LinkedHashSet<>();
        final LongSummaryStatistics waited = new LongSummaryStatistics();
    }

    private final TextBuffer out;
    private final StackLines lines;
    private final DistinctStacks stacks = new DistinctStacks(Integer.MAX_VALUE);
    private final WaitKinds kinds = new WaitKinds();
    private final Map<Key, Group> groups = new LinkedHashMap<>();

    /** The locks that others wait for, by their holders. */
    private final Map<Integer, Set<String>> held = new HashMap<>();

    private final IdentityHashMap<Stack, Boolean> idle = new IdentityHashMap<>();
    private final IdentityHashMap<Stack, Stack> userParts = new IdentityHashMap<>();

    DumpText(TextBuffer out, StackLines lines) {
        this.out = out;
        this.lines = lines;
    }

    void write(ThreadDump dump) {
        dump.deadlocks().forEach(this::write);
        Set<Integer> deadlocked =
                dump.deadlocks().stream().flatMap(each -> each.tids().stream()).collect(Collectors.toSet());
        for (ThreadDump.Entry thread : dump.threads()) {
            if (waitsForLock(thread) && thread.owner().isPresent()) {
                held.computeIfAbsent(thread.owner().getAsInt(), _ -> new TreeSet<>())
                        .add(thread.awaited().orElse("a lock"));
            }
        }
        for (ThreadDump.Entry thread : dump.threads()) {
            int tid = thread.origin().tid();
            add(
                    thread,
                    deadlocked.contains(tid) ? Rank.DEADLOCKED : held.containsKey(tid) ? Rank.HOLDS : rankOf(thread));
        }
        dump.goroutines().forEach(this::add);
        groups.entrySet().stream()
                .sorted(Comparator.comparing(
                                (Map.Entry<Key, Group> group) -> group.getKey().rank())
                        .thenComparingInt(group -> -group.getValue().names.size()))
                .forEach(group -> write(group.getKey(), group.getValue()));
        out.ascii(Counts.of(dump.threads().size(), "thread"));
        if (!dump.goroutines().isEmpty()) {
            out.ascii(", and " + Counts.of(dump.goroutines().size(), "goroutine") + " without one");
        }
    }

    private void write(ThreadDump.Deadlock deadlock) {
        String start = "deadlock: ";
        for (ThreadDump.Entry thread : deadlock.cycle()) {
            int owner = thread.owner().orElseThrow();
            out.style(Style.FAILURE).ascii(start).plain().signed(thread.origin().tid());
            ShortStacks.ownPlace(thread.stack(), ", ").ifPresent(place -> out.text(" (" + place + ")"));
            out.text(
                            waitsForLock(thread)
                                    ? " waits for " + thread.awaited().orElse("a lock") + ", held by " + owner
                                    : " waits for " + owner + " to end")
                    .put('\n');
            start = " ".repeat(start.length());
        }
        out.put('\n');
    }

    private boolean waitsForLock(ThreadDump.Entry thread) {
        return kinds.of(thread.cause(), thread.stack()).lock().isPresent();
    }

    private Rank rankOf(ThreadDump.Entry thread) {
        if (waitsForLock(thread)) {
            return Rank.WAITS_FOR_LOCK;
        } else if (!thread.cause().state().isBlocked()) {
            return Rank.RUNS;
        }
        return idle.computeIfAbsent(thread.stack(), stack -> IdleThreads.waitsForWork(thread.cause(), stack))
                ? Rank.IDLE
                : Rank.WAITS;
    }

    private void add(ThreadDump.Entry thread, Rank rank) {
        Origin origin = thread.origin();
        Activity state = thread.cause().state();
        // The kernel's frames say what a thread is stuck in only if no signal can reach it, or it is in no syscall.
        boolean showsKernel = state == Activity.DISK
                || thread.stack().frames().isEmpty()
                || (state == Activity.SLEEPING && thread.cause().syscall().isEmpty());
        Stack stack = showsKernel
                ? thread.stack()
                : userParts.computeIfAbsent(thread.stack(), whole -> new Stack(whole.frames(), whole.cut(), List.of()));
        String holds = Optional.ofNullable(held.get(origin.tid()))
                .map(locks -> "holds " + some(locks) + "; ")
                .orElse("");
        Group group = group(new Key(rank, false, holds + doing(thread), stacks.numberOf(stack)));
        group.names.add(origin.comm() + "/" + origin.tid()
                + (origin.goroutine().isPresent() ? " [G" + origin.goroutine().getAsLong() + "]" : ""));
        thread.awaited().filter(_ -> !waitsForLock(thread)).ifPresent(group.awaited::add);
        thread.waitedNanos().ifPresent(group.waited);
    }

    private String doing(ThreadDump.Entry thread) {
        Wait cause = thread.cause();
        if (waitsForLock(thread)) {
            String kind = thread.kind().orElseThrow();
            return "waiting for "
                    + thread.awaited()
                            .map(name -> name.equals(kind) ? "the " + kind : kind + " " + name)
                            .orElse("a " + kind)
                    + (thread.owner().isPresent()
                            ? ", held by " + thread.owner().getAsInt()
                            : ", holder not known");
        } else if (thread.owner().isPresent()) {
            return "waiting for " + thread.owner().getAsInt() + " to end";
        }
        return doing(cause.state(), thread.kind().or(cause::syscall));
    }

    private static String doing(Activity state, Optional<String> cause) {
        return switch (state) {
            case RUNNING -> "running";
            case RUNNABLE -> "waiting for a CPU";
            case SLEEPING -> cause.map(name -> "in " + name).orElse("blocked");
            case DISK -> "disk sleep" + cause.map(name -> " in " + name).orElse("");
            case STOPPED -> "stopped";
        };
    }

    private void add(ThreadDump.Goroutine goroutine) {
        boolean isRuntimes = idle.computeIfAbsent(
                goroutine.stack(),
                stack -> stack.frames().stream().allMatch(frame -> frame.label().startsWith("runtime.")));
        boolean isOnLock = goroutine
                .kind()
                .filter(kind -> kind.equals("mutex") || kind.equals("rwlock"))
                .isPresent();
        Rank rank = isOnLock
                ? Rank.WAITS_FOR_LOCK
                : isRuntimes ? Rank.IDLE : goroutine.state().isBlocked() ? Rank.WAITS : Rank.RUNS;
        String doing = isOnLock
                ? "waiting for a " + goroutine.kind().orElseThrow() + ", holder not known"
                : doing(goroutine.state(), goroutine.kind());
        group(new Key(rank, true, doing, stacks.numberOf(goroutine.stack())))
                .names
                .add("G" + goroutine.id());
    }

    private Group group(Key key) {
        return groups.computeIfAbsent(key, _ -> new Group());
    }

    private void write(Key key, Group group) {
        int count = group.names.size();
        String names = some(group.names);
        out.style(Style.NAME)
                .text(
                        count == 1
                                ? names
                                : Counts.of(count, key.areGoroutines() ? "goroutine" : "thread") + " (" + names + ")")
                .plain()
                .text(": " + key.doing() + (group.awaited.isEmpty() ? "" : " (" + some(group.awaited) + ")"));
        if (group.waited.getCount() > 0) {
            String least = Durations.format(group.waited.getMin());
            String most = Durations.format(group.waited.getMax());
            out.ascii(", for " + least + (least.equals(most) ? "" : " to " + most));
        }
        out.ascii(key.rank() == Rank.IDLE ? ", idle" : "");
        lines.write(stacks.get(key.stack()), out);
        out.ascii("\n\n");
    }

    private static String some(Collection<String> names) {
        return names.stream().limit(MOST_NAMED).collect(Collectors.joining(", "))
                + (names.size() > MOST_NAMED ? ", ..." : "");
    }
}
