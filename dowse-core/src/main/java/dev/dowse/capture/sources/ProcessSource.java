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
import dev.dowse.plan.scope.ListedTasks;
import java.util.ArrayList;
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
        if (scope.listed().takesDescendants()) {
            object.enable("mark_children");
        }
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
        markListed(bpf);
        scope.launch().ifPresent(launch -> mark(bpf, launch.pid(), Abi.MARK_WAITING));
    }

    /** One of them can have ended since it was looked up, which is an error only if all have. */
    private void markListed(BpfPrograms bpf) {
        List<String> ended = new ArrayList<>();
        scope.pids().stream()
                .filter(pid -> !mark(bpf, pid, Abi.MARK_PROCESS))
                .forEach(pid -> ended.add(ListedTasks.goingOnWithout(pid, true)));
        scope.tids().stream()
                .filter(tid -> !mark(bpf, tid, Abi.MARK_THREAD))
                .forEach(tid -> ended.add(ListedTasks.goingOnWithout(tid, false)));
        if (!ended.isEmpty()
                && ended.size() == scope.pids().size() + scope.tids().size()) {
            throw ListedTasks.ended(
                    scope.pids().isEmpty() ? scope.tids() : scope.pids(),
                    !scope.pids().isEmpty());
        }
        ended.forEach(bpf::notice);
        if (scope.listed().takesDescendants()) {
            do {
                bpf.shared().set(Abi.Shared.MARKED, 0);
                bpf.program("mark_children").iterate(0);
            } while (bpf.shared().getInt(Abi.Shared.MARKED) != 0);
            scope.listed().viewers().forEach(pid -> mark(bpf, pid, Abi.MARK_LEFT));
        }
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
