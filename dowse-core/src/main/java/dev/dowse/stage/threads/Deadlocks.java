package dev.dowse.stage.threads;

import dev.dowse.event.ThreadDump;
import dev.dowse.event.profile.WaitKind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Finds the cycles among threads that wait for each other. */
final class Deadlocks {
    private Deadlocks() {}

    /** Each cycle starts with its lowest id. */
    static List<ThreadDump.Deadlock> among(List<ThreadDump.Entry> threads) {
        Map<Integer, Long> threadCounts = threads.stream()
                .collect(Collectors.groupingBy(thread -> thread.origin().pid(), Collectors.counting()));
        // A file's lock belongs to a process, and any of its threads could release it.
        Map<Integer, ThreadDump.Entry> unvisited = threads.stream()
                .filter(thread -> thread.owner().isPresent())
                .filter(thread -> WaitKind.isOnFutex(thread.cause())
                        || threadCounts.getOrDefault(thread.owner().getAsInt(), 0L) == 1)
                .collect(Collectors.toMap(thread -> thread.origin().tid(), thread -> thread));
        List<ThreadDump.Deadlock> found = new ArrayList<>();
        for (ThreadDump.Entry first : threads) {
            List<ThreadDump.Entry> path = new ArrayList<>();
            int tid = first.origin().tid();
            for (ThreadDump.Entry thread;
                    (thread = unvisited.remove(tid)) != null;
                    tid = thread.owner().orElseThrow()) {
                path.add(thread);
            }
            int start =
                    path.stream().map(thread -> thread.origin().tid()).toList().indexOf(tid);
            if (start >= 0) {
                List<ThreadDump.Entry> cycle = path.subList(start, path.size());
                Collections.rotate(
                        cycle,
                        -cycle.indexOf(Collections.min(
                                cycle,
                                Comparator.comparingInt(
                                        thread -> thread.origin().tid()))));
                found.add(new ThreadDump.Deadlock(cycle));
            }
        }
        return found;
    }
}
