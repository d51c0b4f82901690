package dev.dowse.stage.profile;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Workload;
import dev.dowse.event.stream.DistinctStacks;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Adds up the time of all threads. Its memory does not grow with time, nor beyond a limit with the number of threads. */
public final class ProfileTally {
    static final int MOST_STACKS = 1 << 17;
    private static final int MOST_ENDED_THREADS = 2000;

    /** The most names that are kept apart for one thread. A worker can take the name of each request. */
    private static final int MOST_NAMES = 64;

    private static final int MOST_ENDED_ROWS = 1 << 17;

    private record Id(int pid, int tid) {}

    /** The threads that share a tally once too many have ended. */
    private record Namesakes(String comm, Optional<Workload> workload) {}

    private final DistinctStacks stacks = new DistinctStacks(MOST_STACKS);

    /** The tallies of the live threads, by each name that the thread has had. */
    private final Map<Id, Map<String, ThreadTally>> live = new HashMap<>();

    private final List<ThreadTally> ended = new ArrayList<>();
    private final Map<Namesakes, ThreadTally> endedByName = new HashMap<>();
    private int endedRows;

    /** Threads that end only because tracing stops, at {@code stopNanos}, do not count against the limits. */
    public void add(Event.Time time, long stopNanos) {
        Origin origin = time.origin();
        Id id = new Id(origin.pid(), origin.tid());
        ThreadTally thread = threadOf(id, origin.comm());
        thread.describe(origin.processTitle(), origin.workload());
        thread.add(time);
        if (time instanceof Event.Unsampled && origin.timeNanos() < stopNanos) {
            retire(id);
        }
    }

    /** Adds the threads of an interval. They do not say who has ended, so among many threads those that they lack have. */
    void add(List<ThreadProfile> interval) {
        interval.forEach(this::add);
        if (live.size() > MOST_ENDED_THREADS) {
            Set<Id> present = interval.stream()
                    .map(thread -> new Id(thread.pid(), thread.tid()))
                    .collect(Collectors.toSet());
            live.keySet().stream().filter(id -> !present.contains(id)).toList().forEach(this::retire);
        }
    }

    void add(ThreadProfile time) {
        ThreadTally thread = time.tid() == 0
                ? namesakes(time.comm(), time.workload())
                : threadOf(new Id(time.pid(), time.tid()), time.comm());
        thread.threads += time.tid() == 0 ? time.threads() : 0;
        thread.describe(time.title(), time.workload());
        time.rows().forEach(thread::add);
    }

    private ThreadTally threadOf(Id id, String comm) {
        Map<String, ThreadTally> names = live.computeIfAbsent(id, _ -> new LinkedHashMap<>());
        String name = names.size() < MOST_NAMES || names.containsKey(comm) ? comm : ThreadTally.OTHERS;
        return names.computeIfAbsent(name, _ -> new ThreadTally(id.pid(), id.tid(), name, stacks));
    }

    private ThreadTally namesakes(String comm, Optional<Workload> workload) {
        Namesakes own = new Namesakes(comm, workload);
        Namesakes kept = endedByName.size() < MOST_ENDED_THREADS || endedByName.containsKey(own)
                ? own
                : new Namesakes(ThreadTally.OTHERS, workload);
        ThreadTally all = endedByName.computeIfAbsent(kept, _ -> new ThreadTally(0, 0, kept.comm(), stacks));
        all.describe(Optional.empty(), workload);
        return all;
    }

    private void retire(Id id) {
        for (ThreadTally thread : byName(requireNonNull(live.remove(id)))) {
            if (ended.size() < MOST_ENDED_THREADS && endedRows < MOST_ENDED_ROWS) {
                endedRows += thread.size();
                ended.add(thread);
            } else {
                ThreadTally all = namesakes(thread.comm, thread.workload());
                all.threads++;
                all.addTimeOf(thread);
            }
        }
    }

    /**
     * A thread's tallies that have any time. A new thread waits for a CPU under its maker's name, and if it did nothing
     * else under that, it is not listed for it.
     */
    private static List<ThreadTally> byName(Map<String, ThreadTally> names) {
        List<ThreadTally> active =
                names.values().stream().filter(ThreadTally::hasRunOrBlocked).toList();
        if (active.isEmpty()) {
            return names.values().stream().filter(tally -> tally.size() > 0).toList();
        }
        names.values().stream().filter(tally -> !active.contains(tally)).forEach(active.getFirst()::addTimeOf);
        return active;
    }

    /** The time that has been added up, with the threads that ran longest first. Call it once, at the end. */
    public List<ThreadProfile> threads() {
        Map<Integer, Stack> made = new HashMap<>();
        return Stream.concat(live.values().stream().map(ProfileTally::byName), Stream.of(ended, endedByName.values()))
                .flatMap(Collection::stream)
                .map(thread -> thread.finish(number -> made.computeIfAbsent(number, stacks::get)))
                .sorted(Comparator.<ThreadProfile>comparingLong(thread -> -thread.nanos(Activity.RUNNING))
                        .thenComparingInt(ThreadProfile::tid))
                .toList();
    }
}
