package dev.dowse.capture.sources.patch;

import dev.dowse.capture.rings.Threads;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Ptrace.Stop;
import dev.dowse.linux.sys.SystemException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Follows a command from its exec through the loader's syscalls, until its thread has an id in its control block. By
 * then glibc has mapped every library, and has run none of their code. A breakpoint there would outlast a killed dowse.
 */
final class LaunchWatch implements AutoCloseable {
    private static final long SHORTEST_POLL_NANOS = 10_000;
    private static final long LONGEST_POLL_NANOS = 2_000_000;
    private static final int MOST_STOPS = 100_000;

    private final CompletableFuture<Boolean> seized = new CompletableFuture<>();
    private final Thread ptracer;
    private volatile boolean isClosed;

    /** Returns once the waiting command is seized. {@code onLoaded} runs while it is stopped. */
    LaunchWatch(Task process, Consumer<StoppedProcess> onLoaded, Consumer<RuntimeException> onFailure) {
        ptracer = Threads.start("patch", () -> {
            try (StoppedProcess stopped = new StoppedProcess(process)) {
                follow(stopped, onLoaded);
            } catch (RuntimeException e) {
                if (!seized.completeExceptionally(e)) {
                    onFailure.accept(e);
                }
            }
        });
        try {
            seized.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private void follow(StoppedProcess stopped, Consumer<StoppedProcess> onLoaded) {
        Tracee thread = stopped.seize(stopped.process);
        seized.complete(true);
        boolean hasExecuted = false;
        for (int stops = 0; awaitStop(thread); stops++) {
            Stop.Kind kind = thread.stop().kind();
            hasExecuted |= kind == Stop.Kind.EXEC;
            // The id is stored after one syscall, so it is first seen as the next begins. That one has to end first.
            if (kind == Stop.Kind.SYSCALL && hasId(thread)) {
                thread.resume(true);
                if (awaitStop(thread)) {
                    stopped.stop();
                    onLoaded.accept(stopped);
                }
                return;
            }
            if (stops == MOST_STOPS) {
                throw new SystemException("its thread has not been set up as glibc does it");
            }
            if (kind == Stop.Kind.GROUP) {
                thread.listen();
            } else {
                thread.resume(hasExecuted);
            }
        }
    }

    private static boolean hasId(Tracee thread) {
        if (thread.registers().threadPointer() == 0) {
            return false;
        }
        try (RemoteMemory memory = new RemoteMemory(thread.task)) {
            return Installation.threadIdOffset(List.of(thread), memory).isPresent();
        }
    }

    /** False if the command has ended, or the trace has. */
    private boolean awaitStop(Tracee thread) {
        for (long nanos = SHORTEST_POLL_NANOS; !isClosed && !thread.poll(); nanos += nanos / 8) {
            nanos = Math.min(nanos, LONGEST_POLL_NANOS);
            LockSupport.parkNanos(nanos);
        }
        return !isClosed && !thread.hasEnded();
    }

    /** Gives up unless the command is being patched already, and returns when it has been let go. */
    @Override
    public void close() {
        isClosed = true;
        Threads.join(ptracer);
    }
}
