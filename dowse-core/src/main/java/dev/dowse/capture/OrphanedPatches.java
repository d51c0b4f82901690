package dev.dowse.capture;

import dev.dowse.capture.sources.patch.Removal;
import dev.dowse.linux.proc.Task;
import dev.dowse.plan.Scope;
import dev.dowse.request.Tuning;
import java.util.List;

/** The patches that a killed dowse has left. No breakpoint can go where they are. */
public final class OrphanedPatches {
    private OrphanedPatches() {}

    /** Takes them out of the listed processes. That changes their mappings, so it has to come before the plan. */
    public static void remove(Scope scope, Tuning tuning) {
        for (Task process : scope.isMarked() ? scope.processes() : List.<Task>of()) {
            if (tuning.patches()
                    || !process.liveThread().orElse(process).writableCode().isEmpty()) {
                Removal.ofOrphans(process).ifPresent(tuning.warnings());
            }
        }
    }
}
