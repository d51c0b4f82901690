package dev.dowse.capture;

import dev.dowse.abi.Abi;
import dev.dowse.binary.BinaryException;
import dev.dowse.binary.ElfFile;
import dev.dowse.binary.FileId;
import dev.dowse.plan.ProbedFile;
import dev.dowse.sys.BpfMap;
import dev.dowse.sys.Memory;
import dev.dowse.sys.SystemException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Keeps breakpoints out of code that they were not meant for: a file's new content, and a process's copy of its code. It
 * has a thread of its own, which works from before the first breakpoint until after the last, whatever the output does.
 */
final class Guard implements AutoCloseable {
    private static final int TICK_MILLIS = 20;

    private final Kernel kernel;
    private final Map<FileId, GuardedFile> files = new ConcurrentHashMap<>();
    private final ScheduledExecutorService thread = Threads.single("guard");
    final Absences absences;
    private int movesSeen;

    @SuppressWarnings("FutureReturnValueIgnored") // Failures are reported as gaps.
    Guard(Kernel kernel) {
        this.kernel = kernel;
        this.absences = new Absences(kernel);
        thread.scheduleWithFixedDelay(this::look, TICK_MILLIS, TICK_MILLIS, TimeUnit.MILLISECONDS);
    }

    GuardedFile of(ProbedFile file) {
        return files.computeIfAbsent(file.id(), _ -> new GuardedFile(kernel, file));
    }

    private void look() {
        int moves = kernel.shared().getInt(Abi.Shared.MOVES);
        if (moves != movesSeen) {
            movesSeen = moves;
            attempt(this::mendMoves);
        }
        files.values().forEach(file -> attempt(file::look));
        absences.look();
    }

    private void attempt(Runnable work) {
        try {
            work.run();
        } catch (SystemException | BinaryException e) {
            kernel.gap("breakpoints could not be taken out: " + e.getMessage());
        }
    }

    private void mendMoves() {
        BpfMap waiting = kernel.map("moves");
        ByteBuffer tids = Memory.allocate(Abi.MAX_MOVES * Integer.BYTES);
        ByteBuffer moves = Memory.allocate(Abi.MAX_MOVES * Abi.Move.BYTES);
        int count = waiting.readAll(tids, moves, Abi.MAX_MOVES);
        for (int i = 0; i < count; i++) {
            int tid = tids.getInt(i * Integer.BYTES);
            MovedCode move = MovedCode.of(tid, moves, i * Abi.Move.BYTES);
            files.values().forEach(file -> file.path().ifPresent(path -> attempt(() -> mend(move, file, path))));
            waiting.remove(tid);
        }
    }

    private void mend(MovedCode move, GuardedFile file, Path path) {
        int pid = move.thread().process().orElse(move.thread()).id();
        try (ElfFile elf = ElfFile.open(path, file.name())) {
            if (move.mend(elf, file.offsets()) && move.isTraced()) {
                absences.report(Absences.Cause.moved(pid, file.name()));
            }
        } catch (IOException e) {
            throw new SystemException("cannot write to the code that process " + pid + " has moved", e);
        }
    }

    @Override
    public void close() {
        thread.close();
        files.values().forEach(GuardedFile::close);
    }
}
