package dev.dowse.capture.sources.patch;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.dowse.arch.Architecture;
import dev.dowse.arch.ThreadRegisters.Syscall;
import dev.dowse.capture.rings.Threads;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Ptrace;
import dev.dowse.linux.sys.SystemException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A process whose threads one thread of dowse's holds with ptrace. No signal is sent, so its parent sees nothing. */
final class StoppedProcess implements AutoCloseable {
    private static final long POLL_NANOS = 20_000;
    private static final long WATCH_NANOS = 1_000_000;
    private static final int MOST_RETRIES = 40;
    private static final long RETRY_NANOS = 250_000;
    private static final int MAX_ERRNO = 4095;

    final Task process;
    private final Map<Integer, Tracee> tracees = new ConcurrentHashMap<>();
    private @Nullable RemoteMemory memory;
    private long stub;

    StoppedProcess(Task process) {
        this.process = process;
    }

    static String nameOf(Syscall syscall) {
        return syscall.name().toLowerCase(Locale.ROOT);
    }

    /** Stops a process and runs work, on a thread of its own whose end lets go of whatever is still held, and waits for it. */
    static <T> T during(Task process, Function<StoppedProcess, T> work) {
        StoppedProcess stopped = new StoppedProcess(process);
        FutureTask<T> task = new FutureTask<>(() -> {
            try (stopped) {
                stopped.stop();
                return work.apply(stopped);
            }
        });
        Thread ptracer = Threads.start("patch", task);
        boolean isInterrupted = false;
        for (long since = System.nanoTime(); !task.isDone(); isInterrupted |= Thread.interrupted()) {
            LockSupport.parkNanos(WATCH_NANOS);
            // An exec waits until the threads that it has killed are reaped, and a seize waits for that exec.
            if (System.nanoTime() - since > Tracee.PATIENCE_NANOS / 10) {
                since = System.nanoTime();
                stopped.tracees.keySet().stream()
                        .filter(tid -> tid != process.id())
                        .forEach(Ptrace::reapIfEnded);
            }
        }
        Threads.join(ptracer);
        if (isInterrupted) {
            Thread.currentThread().interrupt();
        }
        if (task.state() == Future.State.FAILED) {
            throw task.exceptionNow() instanceof RuntimeException e
                    ? e
                    : new IllegalStateException(task.exceptionNow());
        }
        return task.resultNow();
    }

    /** Lets the stopped threads go. The calling thread has to end afterwards, which lets go of any others. */
    @Override
    public void close() {
        release();
        if (memory != null) {
            memory.close();
        }
    }

    /** Becomes a thread's ptracer, without stopping it. */
    Tracee seize(Task thread) {
        Tracee tracee = new Tracee(thread);
        tracees.put(thread.id(), tracee);
        return tracee;
    }

    /** Stops every thread, including those that start meanwhile. */
    void stop() {
        long since = System.nanoTime();
        for (List<Task> running = others(); !running.isEmpty(); running = others()) {
            List<Tracee> waiting = new ArrayList<>();
            for (Task thread : running) {
                try {
                    Tracee tracee = seize(thread);
                    // The first poll also loads the code that has to follow a stop at once.
                    if (!tracee.poll()) {
                        Ptrace.interrupt(thread.id());
                        waiting.add(tracee);
                    }
                } catch (SystemException e) {
                    if (thread.isAlive() && System.nanoTime() - since > Tracee.PATIENCE_NANOS / 3) {
                        throw e;
                    }
                    LockSupport.parkNanos(WATCH_NANOS);
                }
                waiting.removeIf(Tracee::poll);
            }
            await(waiting, since);
        }
        if (threads().isEmpty()) {
            throw new SystemException("it has ended");
        }
        if (memory == null) {
            memory = new RemoteMemory(thread());
        }
    }

    private List<Task> others() {
        return process.threads().stream()
                .filter(thread -> !tracees.containsKey(thread.id()) && thread.isAlive())
                .toList();
    }

    private void await(List<Tracee> waiting, long since) {
        for (waiting.removeIf(Tracee::poll); !waiting.isEmpty(); waiting.removeIf(Tracee::poll)) {
            // The kernel does not report the end of a main thread while others live.
            if (System.nanoTime() - since > WATCH_NANOS * 100) {
                waiting.removeIf(tracee -> !tracee.task.isAlive() && tracees.remove(tracee.task.id()) != null);
            }
            if (System.nanoTime() - since > Tracee.PATIENCE_NANOS && !waiting.isEmpty()) {
                throw new SystemException(
                        "its thread " + waiting.getFirst().task.id() + " does not stop");
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
    }

    private void release() {
        tracees.values().forEach(Tracee::release);
        tracees.clear();
    }

    /** Lets the process run for a moment at a time, until a condition holds while it is stopped. False if it never did. */
    boolean runUntil(BooleanSupplier condition) {
        for (int retries = 0; !condition.getAsBoolean(); retries++) {
            if (retries == MOST_RETRIES) {
                return false;
            }
            release();
            LockSupport.parkNanos(RETRY_NANOS * (retries + 1));
            stop();
        }
        return true;
    }

    List<Tracee> threads() {
        return tracees.values().stream().filter(tracee -> !tracee.hasEnded()).toList();
    }

    /** A thread whose files in /proc show the process's memory. */
    Task thread() {
        return idlest().task;
    }

    private Tracee idlest() {
        return threads().stream()
                .max(Comparator.comparing(tracee -> tracee.registers().isInSyscall()))
                .orElseThrow(() -> new SystemException("it has ended"));
    }

    RemoteMemory memory() {
        return requireNonNull(memory);
    }

    /**
     * The address of the code by which a thread makes a syscall for dowse. It goes into the unused end of the vDSO, and
     * stays there, since a thread that a killed dowse has left may yet run it.
     */
    long syscallStub() {
        if (stub == 0) {
            ByteString code = Architecture.HOST.patcher().syscallStub();
            long address = Vdso.in(thread()).spareRoom(code.size());
            if (memory().holds(address, ByteString.copyFrom(ByteBuffer.allocate(code.size())))) {
                memory().write(address, code.asReadOnlyByteBuffer());
            } else if (!memory().holds(address, code)) {
                throw new SystemException("its vDSO has been changed");
            }
            stub = address;
        }
        return stub;
    }

    /** Has the process make a syscall, and throws if that fails. */
    long call(Syscall syscall, long... arguments) {
        long result = idlest().call(memory(), syscallStub(), syscall, arguments);
        if (result < 0 && result >= -MAX_ERRNO) {
            throw new SystemException("its " + nameOf(syscall) + " failed", (int) -result);
        }
        return result;
    }
}
