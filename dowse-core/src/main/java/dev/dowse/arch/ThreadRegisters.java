package dev.dowse.arch;

import java.nio.ByteBuffer;
import java.util.Optional;

/** The general registers of a stopped thread. They never change; each change gives others. */
public interface ThreadRegisters {
    enum Syscall {
        MMAP,
        MUNMAP,
        MPROTECT,
        MADVISE
    }

    /**
     * What makes a thread run one syscall, and then go on as it would have, with no tracer's help.
     *
     * @param frame what has to be at the new registers' stack pointer
     * @param seccompData the syscall as a seccomp filter sees it
     */
    record Borrowing(ThreadRegisters registers, ByteBuffer frame, ByteBuffer seccompData) {}

    /** The bytes that ptrace takes. */
    ByteBuffer set();

    Patcher.Position position();

    long threadPointer();

    long result();

    boolean isInSyscall();

    ThreadRegisters at(long instruction);

    /**
     * Some syscalls fail with EINTR at any stop. For those, this gives registers with which the kernel starts the call
     * again, unless a signal's handler runs.
     */
    Optional<ThreadRegisters> restarting();

    /** {@code stub} is where the process has {@link Patcher#syscallStub}. */
    Borrowing borrow(long stub, Syscall syscall, long... arguments);
}
