package dev.dowse.capture.sources;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Features;
import dev.dowse.capture.load.Hook;
import dev.dowse.capture.load.PerfHooks;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.capture.rings.Threads;
import dev.dowse.decode.stack.ClassArchives;
import dev.dowse.decode.stack.MappedFiles;
import dev.dowse.decode.stack.Mapping;
import dev.dowse.decode.stack.RuntimeTables;
import dev.dowse.decode.stack.Runtimes;
import dev.dowse.decode.stack.UnwindRuleCache;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.RealTime;
import dev.dowse.plan.Scope;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Reports where processes have code, and has those files read while they can be. */
public final class MappingSource implements Source {
    /** A runtime that is still being initialised is looked at again after this long, and ever more slowly. */
    private static final long FIRST_RETRY_MICROS = 500;

    private static final long LAST_RETRY_MICROS = 500_000;

    /** A JVM takes at least this long to map its classes. */
    private static final long ARCHIVE_MICROS = 8000;

    /** How many threads can be mapping code at one moment. */
    private static final int MOST_STORERS = 256;

    private final List<Hook> hooks = new ArrayList<>(List.of(
            new Hook("mappings_exec", Skipped.MAPPINGS, PerfHooks.Point.SCHED_PROCESS_EXEC),
            new Hook("mappings_fork", Skipped.MAPPINGS)));
    private final boolean watchesStores;
    private final Scope scope;
    private final MappedFiles files;
    private final UnwindRuleCache unwindRules;

    /** Opening a file can take long, and the pump must not wait. */
    private final ExecutorService opener = Threads.single("opener");

    /** A process's first frames wait for its runtime to be read, so that does not queue behind the opener. */
    private final ScheduledExecutorService examiner = Threads.single("runtimes");

    /** The processes whose next file is their program. Only the pump uses it. */
    private final Set<Integer> executed = new HashSet<>();

    /** The search for a command's runtime, which runs while the programs load. The command is held until it ends. */
    private Optional<CompletableFuture<Void>> lookAhead = Optional.empty();

    /**
     * The hooks for syscalls report mappings too, so with {@code hasSyscallHooks} this source needs none of its own.
     */
    public MappingSource(Scope scope, boolean hasSyscallHooks, MappedFiles files, UnwindRuleCache unwindRules) {
        this.unwindRules = unwindRules;
        this.scope = scope;
        this.files = files;
        this.watchesStores = !hasSyscallHooks && Features.faultsWithoutMmapLock();
        if (watchesStores) {
            hooks.add(new Hook("mappings_unlock", Skipped.MAPPINGS, PerfHooks.Point.MMAP_LOCK_RELEASED));
            hooks.add(new Hook("mappings_store", Skipped.MAPPINGS, PerfHooks.Point.MA_WRITE));
        } else if (!hasSyscallHooks) {
            hooks.add(new Hook("mappings_syscall", Skipped.MAPPINGS, PerfHooks.Point.SYS_EXIT));
        }
    }

    @Override
    public void prepare(BpfObject object) {
        lookAhead = scope.launch()
                .map(launch -> CompletableFuture.runAsync(
                        () -> files.runtimes().lookAhead(launch.pid(), launch.files()), opener));
        hooks.forEach(hook -> hook.enable(object));
        object.resize("unwind_rules", Abi.UNWIND_BUCKETS);
        object.resize("runtime_processes", Abi.RUNTIME_PROCESSES);
        object.resize("runtime_files", Abi.RUNTIME_FILES);
        object.resize("runtime_layouts", Abi.RUNTIME_LAYOUTS);
        object.resize("last_copies", Abi.COPY_SLOTS);
        object.resize("stored_code", watchesStores ? MOST_STORERS : 1);
        object.resize("told_code", Abi.CODE_SLOTS / 2);
    }

    @Override
    public void attach(BpfPrograms bpf) {
        unwindRules.writeTo(bpf.mapped("unwind_rules", Abi.UNWIND_BUCKETS * Abi.UnwindBucket.BYTES));
        lookAhead.ifPresent(CompletableFuture::join);
        files.runtimes()
                .writeTo(new RuntimeTables(
                        bpf.map("runtime_layouts"),
                        bpf.map("runtime_files"),
                        bpf.map("runtime_processes"),
                        () -> bpf.shared().set(Abi.Shared.HAS_RUNTIMES, 1)));
        hooks.forEach(hook -> hook.attach(bpf));
    }

    /** The processes have been marked by now, so no later change to their mappings is missed. */
    @Override
    public void starting(BpfPrograms bpf) {
        scope.presentProcesses().forEach(files::join);
        scope.launch().ifPresent(launch -> files.learn(new Task(launch.pid())));
        if (!scope.isMarked() && scope.kind() != Abi.SCOPE_CGROUP) {
            Task.all().stream().filter(process -> !process.equals(Task.self())).forEach(files::learnRuntime);
        }
    }

    /** Takes the record of a change to a process's mappings. The pump calls this. */
    public void changed(ByteBuffer data, int at, int length) {
        int pid = data.getInt(at + Abi.Header.PID);
        switch (data.getInt(at + Abi.Mapping.CHANGE)) {
            case Abi.MAPPING_ADDED -> added(pid, Mapping.of(data, at, length), data.getLong(at + Abi.Header.TIME));
            case Abi.MAPPING_ENDED -> {
                files.announceEnd(pid);
                executed.remove(pid);
            }
            case Abi.MAPPING_EXECUTED -> {
                files.announce(pid, 0, Long.MAX_VALUE);
                executed.add(pid);
            }
            default -> {
                files.announce(pid, 0, Long.MAX_VALUE);
                executed.remove(pid);
            }
        }
    }

    /** Takes the record of a new cgroup, which a runtime makes once it has mounted its container. The pump calls this. */
    public void madeCgroup(int makerPid) {
        opener.execute(() -> files.noteContainers(new Task(makerPid)));
    }

    private void added(int pid, Mapping mapping, long time) {
        files.announce(pid, mapping.start(), mapping.end());
        files.keep(mapping, pid, time, opener);
        boolean isProgram = mapping.isFile() && executed.remove(pid);
        if (Runtimes.mayBeIn(mapping.path())) {
            // The process runs on meanwhile, so on a busy machine this must not wait for a CPU.
            persist(pid, () -> RealTime.during(() -> files.runtimes().look(pid, mapping)), 0);
            // With the other wide targets, mappings are also reported for processes that are not in scope.
            if (mapping.isJvm() && (scope.isMarked() || scope.isService() || scope.kind() == Abi.SCOPE_MACHINE)) {
                persist(pid, () -> ClassArchives.touch(new Task(pid)), ARCHIVE_MICROS);
            }
        } else if (isProgram && !files.runtimes().isRuledOut(mapping)) {
            opener.execute(() -> files.runtimes().look(pid, mapping));
        }
    }

    /** Runs something on the examiner's thread, again and ever more slowly, until it is done or its process has ended. */
    private void persist(int pid, BooleanSupplier isDone, long delayMicros) {
        Runnable attempt = () -> {
            if (!isDone.getAsBoolean() && delayMicros <= LAST_RETRY_MICROS && !Libc.isGone(pid)) {
                persist(pid, isDone, Math.max(FIRST_RETRY_MICROS, delayMicros * 3 / 2));
            }
        };
        Future<?> _ = examiner.schedule(attempt, delayMicros, TimeUnit.MICROSECONDS);
    }

    @Override
    public void finish(BpfPrograms bpf) {
        opener.close();
        examiner.shutdownNow();
        files.runtimes().stop();
        unwindRules.stop();
    }
}
