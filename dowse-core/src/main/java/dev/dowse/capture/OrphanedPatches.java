package dev.dowse.capture;

import dev.dowse.capture.sources.patch.Removal;
import dev.dowse.linux.proc.Task;
import dev.dowse.plan.scope.ListedTasks;
import dev.dowse.request.Request;
import dev.dowse.request.Target;
import java.util.Set;
import java.util.stream.Stream;

/** The patches that a killed dowse has left. No breakpoint can go where they are. */
public final class OrphanedPatches {
    private OrphanedPatches() {}

    /** Takes them out of a request's processes. That changes their mappings, so it has to come before the plan. */
    public static void remove(Request request) {
        if (ListedTasks.idsOf(request.targeting()).orElse(null)
                instanceof Target.Running(Set<Integer> pids, Set<Integer> tids)) {
            for (int id : Stream.concat(pids.stream(), tids.stream()).toList()) {
                Task task = new Task(id);
                if (!task.liveThread().orElse(task).writableCode().isEmpty()
                        || request.tuning().patches()) {
                    task.process()
                            .flatMap(Removal::ofOrphans)
                            .ifPresent(request.tuning().warnings());
                }
            }
        }
    }
}
