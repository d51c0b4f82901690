package dev.dowse.capture;

import dev.dowse.linux.sys.BpfObject;
import java.util.List;

/** Follows execs and exits for an addition's own open events. The trace that it is added to reports them. */
final class AdditionSource implements Source {
    private final List<Hook> hooks = List.of(
            new Hook("addition_exec", Skipped.PROCESSES, PerfHooks.Point.SCHED_PROCESS_EXEC).rawIfCrowded(),
            new Hook("addition_exit", Skipped.PROCESSES, PerfHooks.Point.SCHED_PROCESS_EXIT).rawIfCrowded());

    @Override
    public void prepare(BpfObject object) {
        hooks.forEach(hook -> hook.enable(object));
    }

    @Override
    public void attach(BpfPrograms kernel) {
        hooks.forEach(hook -> hook.attach(kernel));
    }
}
