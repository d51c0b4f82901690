package dev.dowse.decode;

import dev.dowse.decode.stack.Goroutines;
import dev.dowse.decode.stack.Stacks;
import dev.dowse.event.Event;
import dev.dowse.event.ThreadDump;
import dev.dowse.event.Wait;
import dev.dowse.linux.proc.Task;
import dev.dowse.stage.Inspector;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Looks into the processes of a live trace. */
record LiveInspector(Stacks stacks, Map<Integer, Timelines.LastWait> lastWaits) implements Inspector {
    @Override
    public long waitedEarlier(int tid) {
        return Optional.ofNullable(lastWaits.get(tid))
                .map(Timelines.LastWait::earlierNanos)
                .orElse(0L);
    }

    @Override
    public Map<Integer, Integer> owners(Collection<Event.OffCpu> waits) {
        List<Event.OffCpu> longestFirst = waits.stream()
                .sorted(Comparator.comparingLong(wait ->
                        wait.origin().timeNanos() - waitedEarlier(wait.origin().tid())))
                .toList();
        return new Owners(stacks::dataOf, this::hasRun).of(longestFirst);
    }

    /** Whether a thread has been woken since tracing stopped. */
    private boolean hasRun(int tid) {
        Timelines.LastWait wait = lastWaits.get(tid);
        OptionalLong switches = new Task(tid).switchesWhileBlocked();
        return wait == null || switches.isEmpty() || (int) switches.getAsLong() != wait.switches();
    }

    @Override
    public List<ThreadDump.Goroutine> goroutines(int pid, long code) {
        return stacks.dataOf(pid)
                .goPointers(code)
                .map(variables -> Goroutines.of(pid, variables, stacks))
                .orElse(List.of());
    }

    @Override
    public Optional<Map<Integer, String>> descriptors(int pid) {
        Map<Integer, String> open = new HashMap<>();
        Optional<Task> thread = new Task(pid).liveThread();
        thread.ifPresent(live -> live.descriptors()
                .forEach(number -> live.link("fd/" + number).ifPresent(name -> open.put(number, name))));
        return thread.filter(Task::isAlive).map(_ -> open);
    }

    @Override
    public Optional<Wait.Variable> variableAt(int pid, long address) {
        return stacks.dataOf(pid).variableAt(address);
    }
}
