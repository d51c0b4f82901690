package dev.dowse.capture;

import dev.dowse.abi.Abi;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.plan.Scope;
import java.util.List;
import java.util.stream.Stream;

/** Keeps the scope as processes come and go, and reports forks, execs, exits and signals. */
record ProcessSource(Scope scope, boolean reportsSignals) implements Source {

    private static final List<Hook> LIFE = List.of(
            new Hook("process_fork", Skipped.PROCESSES),
            new Hook("process_exec", Skipped.PROCESSES, PerfHooks.Point.SCHED_PROCESS_EXEC),
            new Hook("process_exit", Skipped.PROCESSES, PerfHooks.Point.SCHED_PROCESS_EXIT));
    private static final List<Hook> SIGNALS =
            List.of(new Hook("signal_delivered", Skipped.SIGNALS), new Hook("signal_sent", Skipped.SIGNALS));

    private List<Hook> hooks() {
        return reportsSignals ? Stream.concat(LIFE.stream(), SIGNALS.stream()).toList() : LIFE;
    }

    @Override
    public void prepare(BpfObject object) {
        object.enable("find_tracer");

        object.enable("mark_task");
        if (recovers()) {
            List.of("doubt_members", "find_members", "drop_doubted").forEach(object::enable);
        }
        hooks().forEach(hook -> hook.enable(object));

        object.resize("scratches", MapSizes.scratches());
    }

    /** The hooks come first, so that a marked process cannot fork or end unseen. */
    @Override
    public void attach(BpfPrograms kernel) {
        kernel.program("find_tracer").run();
        hooks().forEach(hook -> hook.attach(kernel));

        scope.excluded().forEach(pid -> mark(kernel, pid, Abi.MARK_EXCLUDED));
        for (int pid : scope.pids()) {
            if (!mark(kernel, pid, Abi.MARK_PROCESS)) {
                throw Scope.ended(pid, true);
            }
        }
        for (int tid : scope.tids()) {
            if (!mark(kernel, tid, Abi.MARK_THREAD)) {
                throw Scope.ended(tid, false);
            }
        }
        scope.launch().ifPresent(launch -> mark(kernel, launch.pid(), Abi.MARK_WAITING));
    }

    static boolean mark(BpfPrograms kernel, int id, int mark) {
        if (id <= 0) {
            return false;
        }
        kernel.shared().set(Abi.Shared.WANTED_MARK, mark);
        kernel.shared().set(Abi.Shared.MARKED, 0);
        kernel.program("mark_task").iterate(id);
        return kernel.shared().getInt(Abi.Shared.MARKED) != 0;
    }

    private boolean recovers() {
        return scope.isMarked() && PerfHooks.maySkip();
    }

    /** Puts the marks right after the kernel has skipped a hook; see recovery.c. */
    void recover(BpfPrograms kernel) {
        if (recovers()) {
            kernel.program("doubt_members").run();
            kernel.program("find_members").iterate(0);
            kernel.program("drop_doubted").run();
        }
    }
}
