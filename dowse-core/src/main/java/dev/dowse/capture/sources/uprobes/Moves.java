package dev.dowse.capture.sources.uprobes;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Features;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfLink;
import dev.dowse.linux.sys.BpfMap;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.Memory;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.PauseSite;
import dev.dowse.plan.ProbedFile;
import dev.dowse.plan.Site;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Takes the breakpoints out of the code that a process has moved, and lets the process go on; see moves.c. */
final class Moves {
    private static final long WAIT_NANOS = 1_000_000;
    private static final int MOST_WAITS = 10_000;

    /** A stop is sent from an interrupt, so it is not pending at once. */
    private static final int LEAST_WAITS = 50;

    /**
     * How often a mapping is looked up. The BPF programs find no mapping while another thread is changing its
     * neighbours.
     */
    private static final int LOOKUPS = 100;

    /** @param offsets the offsets of the file's breakpoints, in order */
    private record Watched(GuardedFile file, List<ProbedFile> uses, List<Long> offsets) {
        boolean isProbedIn(int pid) {
            return uses.stream()
                    .anyMatch(use -> !use.sites().isEmpty() && (use.pid() == pid || use.pid() == ProbedFile.EVERYONE));
        }
    }

    private final BpfPrograms bpf;
    private final MissingProbes missing;
    private final BpfLink hook;
    private final Map<Integer, Watched> files = new ConcurrentHashMap<>();
    private final AtomicInteger numbers = new AtomicInteger();
    private int seen;

    Moves(BpfPrograms bpf, MissingProbes missing) {
        this.bpf = bpf;
        this.missing = missing;
        this.hook = bpf.program(hookName()).attach();
    }

    private static String hookName() {
        return Features.faultsWithoutMmapLock() ? "move_at_lock" : "move_at_write";
    }

    static void prepare(BpfObject object, int files) {
        object.enable(hookName());
        object.enable("guard_file");
        object.enable("unguard_file");
        object.resize("probed_files", Math.max(files, 1));
    }

    void watch(GuardedFile file, List<ProbedFile> uses) {
        List<Long> offsets = uses.stream()
                .flatMap(use -> Stream.of(
                        use.sites().stream().map(Site::offset),
                        use.pauses().stream().map(PauseSite::offset),
                        use.initialiser().stream()))
                .flatMap(some -> some)
                .sorted()
                .toList();
        if (offsets.isEmpty()) {
            return;
        }
        int number = numbers.getAndIncrement();
        files.put(number, new Watched(file, uses, offsets));
        tell(file, address -> bpf.program("guard_file").run(address, offsets.getFirst(), offsets.getLast(), number));
    }

    /** Call it once a file has no breakpoints, and before it is closed. */
    void forget(GuardedFile file) {
        if (files.values().removeIf(watched -> watched.file() == file)) {
            tell(file, address -> bpf.program("unguard_file").run(address));
        }
    }

    /** Runs a program that finds a file by an address at which it is mapped, and gives 0 if it does not. */
    private static void tell(GuardedFile file, LongToIntFunction program) {
        file.whileMapped(address -> {
            if (IntStream.range(0, LOOKUPS).allMatch(_ -> program.applyAsInt(address) == 0)) {
                throw new SystemException("cannot find " + file.name() + " in the kernel; try again");
            }
        });
    }

    /**
     * Mends the processes that have moved code. Call it often, since processes wait for it. {@code attempt} runs the
     * work for one of them.
     */
    void look(Consumer<Runnable> attempt) {
        int count = bpf.shared().getInt(Abi.Shared.MOVES);
        if (count != seen) {
            seen = count;
            serveAll(attempt);
        }
    }

    private void serveAll(Consumer<Runnable> attempt) {
        BpfMap waiting = bpf.map("moves");
        ByteBuffer tids = Memory.allocate(Abi.MAX_MOVES * Integer.BYTES);
        ByteBuffer moves = Memory.allocate(Abi.MAX_MOVES * Abi.Move.BYTES);
        int count = waiting.readAll(tids, moves, Abi.MAX_MOVES);
        for (int i = 0; i < count; i++) {
            Task thread = new Task(tids.getInt(i * Integer.BYTES));
            ByteBuffer move = moves.slice(i * Abi.Move.BYTES, Abi.Move.BYTES).order(moves.order());
            try {
                awaitStop(thread);
                attempt.accept(() -> mend(thread, move));
            } finally {
                waiting.remove(thread.id());
                letGo(thread);
            }
        }
    }

    private void letGo(Task thread) {
        try {
            Libc.signal(thread.id(), Libc.SIGCONT);
        } catch (SystemException e) {
            if (e.errno() != Errno.ESRCH) {
                bpf.gap("process " + thread.id()
                        + " was stopped as it moved its code, and dowse needs CAP_KILL to let it go on; run 'kill -CONT "
                        + thread.id() + "'");
            }
        }
    }

    /** Waits for a thread to stop. It does not stop if another tracer has let it go on already. */
    private static void awaitStop(Task thread) {
        for (int i = 0;
                i < MOST_WAITS && !thread.isStopped() && (i < LEAST_WAITS || thread.hasPending(Libc.SIGSTOP));
                i++) {
            LockSupport.parkNanos(WAIT_NANOS);
        }
    }

    private void mend(Task thread, ByteBuffer move) {
        Watched watched = files.get(move.getInt(Abi.Move.FILE));
        Optional<Path> path =
                watched == null ? Optional.empty() : watched.file().path();
        Optional<Integer> pid = thread.process().map(Task::id);
        if (watched == null || path.isEmpty() || pid.isEmpty()) {
            return;
        }
        long start = move.getLong(Abi.Move.START);
        long size = move.getLong(Abi.Move.END) - start;
        try {
            OriginalCode original = OriginalCode.of(path.get(), move.getLong(Abi.Move.OFFSET), size, watched.offsets());
            if (new MovedCode(thread, start, original).mend()
                    && move.getInt(Abi.Move.IS_TRACED) != 0
                    && watched.isProbedIn(pid.get())) {
                missing.report(
                        MissingProbes.Cause.moved(pid.get(), watched.file().name()));
            }
        } catch (IOException e) {
            throw new SystemException("cannot write to the code that process " + pid.get() + " has moved", e);
        }
    }

    /** Lets every stopped process go on. Call it after the last breakpoint is out. */
    void finish(Consumer<Runnable> attempt) {
        hook.close();
        serveAll(attempt);
    }
}
