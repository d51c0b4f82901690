package dev.dowse.capture.sources.uprobes;

import dev.dowse.abi.Abi;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfProgram;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.Memory;
import dev.dowse.linux.sys.Ptrace;
import dev.dowse.linux.sys.SystemException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/**
 * A thread that is stopped by ptrace. It goes on when the thread that took hold of it ends, so also when dowse dies.
 * It was waiting in a probe and not in a syscall, so nothing of this shows to it.
 */
record HeldThread(Task thread) {
    private static final int MOST_WAITS = 20_000;
    private static final long WAIT_NANOS = 50_000;

    static HeldThread take(int tid) {
        Ptrace.seize(tid);
        Ptrace.interrupt(tid);
        return new HeldThread(new Task(tid));
    }

    /** Whether dowse may trace a process, which is also what opening its memory takes. */
    static boolean isPossibleIn(Task process) {
        try (ProcessMemory _ = ProcessMemory.forWriting(process)) {
            return true;
        } catch (SystemException e) {
            return false;
        }
    }

    /**
     * Puts back every return address that has been replaced. The kernel keeps its notes of them, and drops them later
     * as it does after a longjmp.
     */
    void restoreReturns(BpfProgram lister) {
        for (int i = 0; i < MOST_WAITS && thread.isAlive() && !thread.isStopped(); i++) {
            LockSupport.parkNanos(WAIT_NANOS);
        }
        if (!thread.isStopped()) {
            return;
        }
        ByteBuffer list = Memory.allocate(Libc.PAGE_SIZE);
        int end = lister.iterate(thread.id(), list);
        try (ProcessMemory memory = ProcessMemory.forWriting(thread)) {
            for (int at = Long.BYTES; at < end; at += Abi.PendingReturn.BYTES) {
                long slot = list.getLong(at + Abi.PendingReturn.SLOT);
                if (memory.read(slot, Long.BYTES)
                        .map(ByteBuffer::wrap)
                        .equals(Optional.of(list.slice(0, Long.BYTES)))) {
                    memory.write(slot, list.slice(at + Abi.PendingReturn.ADDRESS, Long.BYTES));
                }
            }
        }
    }
}
