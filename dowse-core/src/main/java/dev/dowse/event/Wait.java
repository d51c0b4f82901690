package dev.dowse.event;

import java.util.Optional;

/**
 * Why a thread was off the CPU.
 *
 * @param state the thread's state as it left the CPU; {@link Activity#RUNNABLE} if it was preempted
 * @param syscall the syscall that the thread was in
 * @param awaited what that syscall was for: a file, a socket, or the address of a futex
 * @param waker empty if it did not block, or was still blocked when tracing stopped
 */
public record Wait(Activity state, Optional<String> syscall, Optional<String> awaited, Optional<Waker> waker) {

    /** The cause that stands for a thread that was not waiting. */
    public static final Wait NONE = new Wait(Activity.RUNNING, Optional.empty(), Optional.empty(), Optional.empty());

    /**
     * Who ended a wait. The ids are 0 for an interrupt, and for a thread that the tracer's pid namespace does not show.
     *
     * @param stack present if wakers' stacks were asked for
     */
    public record Waker(boolean isInterrupt, int pid, int tid, String comm, Optional<Stack> stack) {

        /** The waker as {@code comm/tid}, or {@code an interrupt}. */
        public String label() {
            return isInterrupt ? "an interrupt" : tid == 0 ? comm : comm + "/" + tid;
        }
    }

    /** The syscall and what it was for, such as {@code read(/etc/passwd)}; empty outside a syscall. */
    public Optional<String> label() {
        return syscall.map(
                name -> name + awaited.map(object -> "(" + object + ")").orElse(""));
    }
}
