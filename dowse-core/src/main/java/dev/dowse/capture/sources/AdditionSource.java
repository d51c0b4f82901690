package dev.dowse.capture.sources;

import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Hook;
import dev.dowse.capture.load.PerfHooks;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.linux.sys.BpfObject;
import java.util.List;

/** Follows execs and exits for an addition's own open events. The trace that it is added to reports them. */
public final class AdditionSource implements Source {
    private final List<Hook> hooks = List.of(
            new Hook("addition_exec", Skipped.PROCESSES, PerfHooks.Point.SCHED_PROCESS_EXEC).rawIfCrowded(),
            new Hook("addition_exit", Skipped.PROCESSES, PerfHooks.Point.SCHED_PROCESS_EXIT).rawIfCrowded());

    @Override
    public void prepare(BpfObject object) {
        hooks.forEach(hook -> hook.enable(object));
    }

    @Override
    public void attach(BpfPrograms bpf) {
        hooks.forEach(hook -> hook.attach(bpf));
    }
}
