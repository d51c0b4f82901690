package dev.dowse.capture.sources.patch;

import static java.util.Objects.requireNonNull;

import dev.dowse.arch.Architecture;
import dev.dowse.arch.ThreadRegisters;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.Ptrace;
import dev.dowse.linux.sys.Ptrace.Stop;
import dev.dowse.linux.sys.SystemException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One seized thread. Only the thread that seized it may use it. If dowse dies at any point, it runs on as it would have. */
final class Tracee {
    static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(3);

    private static final long POLL_NANOS = 20_000;
    private static final int MOST_SIGNALS = 32;

    // Offsets in struct rseq, and in the struct rseq_cs that it points to.
    private static final int RSEQ_SECTION = 8;
    private static final int SECTION_START = 8;
    private static final int SECTION_LENGTH = 16;
    private static final int SECTION_ABORT = 24;

    final Task task;

    /** Null while the thread runs. */
    private @Nullable Stop stop;

    private @Nullable ThreadRegisters registers;

    Tracee(Task task) {
        this.task = task;
        Ptrace.seizeToStop(task.id());
    }

    ThreadRegisters registers() {
        return requireNonNull(registers);
    }

    Stop stop() {
        return requireNonNull(stop);
    }

    boolean hasEnded() {
        return stop != null && stop.kind() == Stop.Kind.ENDED;
    }

    void setRegisters(ThreadRegisters others) {
        Ptrace.setRegisters(task.id(), others.set());
        registers = others;
    }

    /** Whether the thread has stopped or ended. A syscall that the stop has made fail is set to start again. */
    boolean poll() {
        if (stop == null) {
            stop = Ptrace.stopOf(task.id()).orElse(null);
            if (stop != null && !hasEnded()) {
                try {
                    registers = Architecture.HOST.patcher().registers(Ptrace.registers(task.id()));
                    registers.restarting().ifPresent(this::setRegisters);
                } catch (SystemException e) {
                    if (e.errno() != Errno.ESRCH) {
                        throw e;
                    }
                    stop = new Stop(Stop.Kind.ENDED, 0);
                }
            }
        }
        return stop != null;
    }

    /** Lets the thread run, with the signal that it was about to get. */
    void resume(boolean untilSyscall) {
        Ptrace.resume(task.id(), stop().signal(), untilSyscall);
        stop = null;
    }

    void listen() {
        Ptrace.listen(task.id());
        stop = null;
    }

    private Stop.Kind next(boolean untilSyscall) {
        resume(untilSyscall);
        for (long since = System.nanoTime(); !poll(); LockSupport.parkNanos(POLL_NANOS)) {
            if (System.nanoTime() - since > PATIENCE_NANOS) {
                throw new SystemException("its thread " + task.id() + " does not run");
            }
        }
        if (hasEnded()) {
            throw new SystemException("its thread " + task.id() + " has ended");
        }
        return stop().kind();
    }

    /** Has the thread make a syscall, and gives the result. {@code stub} is where the code for that is. */
    long call(RemoteMemory memory, long stub, ThreadRegisters.Syscall syscall, long... arguments) {
        for (int signals = 0; signals < MOST_SIGNALS; ) {
            // The kernel sets up a handler's frame, and then stops the thread before the handler's first instruction.
            if (stop().kind() == Stop.Kind.SIGNAL) {
                Ptrace.interrupt(task.id());
                next(false);
                signals++;
                continue;
            }
            leaveRestartableSequence(memory);
            ThreadRegisters own = registers();
            ThreadRegisters.Borrowing borrowing = own.borrow(stub, syscall, arguments);
            requireAllowed(syscall, borrowing.seccompData());
            memory.write(borrowing.registers().position().stack(), borrowing.frame());
            setRegisters(borrowing.registers());
            int syscallStops = 0;
            while (syscallStops < 2 && next(true) != Stop.Kind.SIGNAL) {
                syscallStops += stop().kind() == Stop.Kind.SYSCALL ? 1 : 0;
            }
            long result = registers().result();
            setRegisters(own);
            if (syscallStops == 2) {
                return result;
            }
        }
        throw new SystemException("its thread " + task.id() + " gets one signal after another");
    }

    /** The kernel would abort such a sequence as the thread goes on, but forgets it once the thread has run elsewhere. */
    void leaveRestartableSequence(RemoteMemory memory) {
        long instruction = registers().position().instruction();
        memory.read(Ptrace.rseqOf(task.id()) + RSEQ_SECTION, Long.BYTES)
                .flatMap(pointer -> memory.read(pointer.getLong(0), SECTION_ABORT + Long.BYTES))
                .filter(section -> Long.compareUnsigned(
                                instruction - section.getLong(SECTION_START), section.getLong(SECTION_LENGTH))
                        < 0)
                .ifPresent(section -> setRegisters(registers().at(section.getLong(SECTION_ABORT))));
    }

    private void requireAllowed(ThreadRegisters.Syscall syscall, ByteBuffer data) {
        String mode = task.field("status", "Seccomp").orElse("0");
        if (!mode.equals("0")
                && !(mode.equals("2")
                        && Ptrace.filtersOf(task.id()).stream().allMatch(filter -> filter.allows(data)))) {
            throw new SystemException(
                    "its seccomp filter forbids the " + StoppedProcess.nameOf(syscall) + " that is needed");
        }
    }

    /** Lets the thread go if it is stopped. The kernel lets any other go when the tracer's thread ends. */
    void release() {
        try {
            if (poll() && !hasEnded()) {
                Ptrace.detach(task.id(), stop().signal());
            }
        } catch (SystemException e) {
            // Only SIGKILL takes a thread out of its stop.
        }
    }
}
