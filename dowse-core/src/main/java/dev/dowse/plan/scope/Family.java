package dev.dowse.plan.scope;

import dev.dowse.linux.proc.Task;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Who descends from whom, as /proc has it. */
final class Family {
    private Family() {}

    /** Whether a process is the tracer, or the child in which its launcher keeps a command waiting. */
    static boolean isOurs(Task process) {
        Task self = Task.self();
        return process.equals(self) || (process.parentId() == self.id() && !process.hasExecuted());
    }

    /** The living descendants of some processes, apart from those themselves, and from the tracer and its own. */
    static List<Task> descendantsOf(Collection<Task> processes) {
        Map<Integer, List<Task>> children = Task.all().stream().collect(Collectors.groupingBy(Task::parentId));
        List<Task> found = new ArrayList<>(processes);
        for (int i = 0; i < found.size(); i++) {
            children.getOrDefault(found.get(i).id(), List.of()).stream()
                    .filter(child -> !processes.contains(child) && !isOurs(child))
                    .filter(child -> child.liveThread().isPresent())
                    .forEach(found::add);
        }
        return found.subList(processes.size(), found.size());
    }
}
