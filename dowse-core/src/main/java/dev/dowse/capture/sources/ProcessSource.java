package dev.dowse.capture.sources;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Hook;
import dev.dowse.capture.load.MapSizes;
import dev.dowse.capture.load.PerfHooks;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.plan.Scope;
import java.util.List;
import java.util.stream.Stream;

/** Keeps the scope as processes come and go, and reports forks, execs, exits and signals. */
public record ProcessSource(Scope scope, boolean reportsSignals) implements Source {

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

    /** Attaches the hooks before it marks any process, so that a marked process cannot fork or end unseen. */
    @Override
    public void attach(BpfPrograms bpf) {
        bpf.program("find_tracer").run();
        hooks().forEach(hook -> hook.attach(bpf));

        scope.excluded().forEach(pid -> mark(bpf, pid, Abi.MARK_EXCLUDED));
        for (int pid : scope.pids()) {
            if (!mark(bpf, pid, Abi.MARK_PROCESS)) {
                throw Scope.ended(pid, true);
            }
        }
        for (int tid : scope.tids()) {
            if (!mark(bpf, tid, Abi.MARK_THREAD)) {
                throw Scope.ended(tid, false);
            }
        }
        scope.launch().ifPresent(launch -> mark(bpf, launch.pid(), Abi.MARK_WAITING));
    }

    public static boolean mark(BpfPrograms bpf, int id, int mark) {
        if (id <= 0) {
            return false;
        }
        bpf.shared().set(Abi.Shared.WANTED_MARK, mark);
        bpf.shared().set(Abi.Shared.MARKED, 0);
        bpf.program("mark_task").iterate(id);
        return bpf.shared().getInt(Abi.Shared.MARKED) != 0;
    }

    private boolean recovers() {
        return scope.isMarked() && PerfHooks.maySkip();
    }

    /** Puts the marks right after the kernel has skipped a hook; see recovery.c. */
    public void recover(BpfPrograms bpf) {
        if (recovers()) {
            bpf.program("doubt_members").run();
            bpf.program("find_members").iterate(0);
            bpf.program("drop_doubted").run();
        }
    }
}
