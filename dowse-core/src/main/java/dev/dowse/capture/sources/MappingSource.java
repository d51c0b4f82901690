package dev.dowse.capture.sources;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Hook;
import dev.dowse.capture.load.PerfHooks;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.capture.rings.Threads;
import dev.dowse.decode.stack.MappedFiles;
import dev.dowse.decode.stack.Mapping;
import dev.dowse.decode.stack.UnwindRuleCache;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.plan.Scope;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;

/** Reports where processes have code, and has those files read while they can be. */
public final class MappingSource implements Source {
    private final List<Hook> hooks = new ArrayList<>(List.of(
            new Hook("mappings_exec", Skipped.MAPPINGS, PerfHooks.Point.SCHED_PROCESS_EXEC),
            new Hook("mappings_fork", Skipped.MAPPINGS)));
    private final Scope scope;
    private final MappedFiles files;
    private final UnwindRuleCache unwindRules;

    /** Opening a file can take long, and the pump must not wait. */
    private final ExecutorService opener = Threads.single("opener");

    /**
     * The hooks for syscalls report mappings too, so with {@code hasSyscallHooks} this source needs none of its own.
     */
    public MappingSource(Scope scope, boolean hasSyscallHooks, MappedFiles files, UnwindRuleCache unwindRules) {
        this.unwindRules = unwindRules;
        this.scope = scope;
        this.files = files;
        if (!hasSyscallHooks) {
            hooks.add(new Hook("mappings_syscall", Skipped.MAPPINGS, PerfHooks.Point.SYS_EXIT));
        }
    }

    @Override
    public void prepare(BpfObject object) {
        hooks.forEach(hook -> hook.enable(object));
        object.resize("unwind_rules", Abi.UNWIND_BUCKETS);
    }

    @Override
    public void attach(BpfPrograms bpf) {
        unwindRules.writeTo(bpf.mapped("unwind_rules", Abi.UNWIND_BUCKETS * Abi.UnwindBucket.BYTES));
        hooks.forEach(hook -> hook.attach(bpf));
    }

    /** The processes have been marked by now, so no later change to their mappings is missed. */
    @Override
    public void starting(BpfPrograms bpf) {
        scope.processes().forEach(files::learn);
        scope.launch().ifPresent(launch -> files.learn(new Task(launch.pid())));
    }

    /** Takes the record of a change to a process's mappings. The pump calls this. */
    public void changed(ByteBuffer data, int at, int length) {
        int pid = data.getInt(at + Abi.Header.PID);
        int change = data.getInt(at + Abi.Mapping.CHANGE);
        if (change != Abi.MAPPING_ADDED) {
            // A process's end changes nothing: until then the process has its mappings, and a successor is announced by
            // its fork.
            files.announce(pid, 0, change == Abi.MAPPING_ENDED ? 0 : Long.MAX_VALUE);
        } else {
            Mapping mapping = Mapping.of(data, at, length);
            files.announce(pid, mapping.start(), mapping.end());
            long time = data.getLong(at + Abi.Header.TIME);
            opener.execute(() -> files.keep(mapping, pid, time));
        }
    }

    @Override
    public void finish(BpfPrograms bpf) {
        opener.close();
        unwindRules.stop();
    }
}
