package dev.dowse.event;

import java.util.Optional;

/**
 * Why a thread was off the CPU.
 *
 * @param state the thread's state as it left the CPU; {@link Activity#RUNNABLE} if it was preempted
 * @param syscall the syscall that the thread was in
 * @param awaited what that syscall was for: a file, a socket, or the address of a futex or of a Java thread's
 *     monitor or blocker
 * @param variable what is at that address
 * @param waker empty if it did not block, or was still blocked when tracing stopped
 */
public record Wait(
        Activity state,
        Optional<String> syscall,
        Optional<String> awaited,
        Optional<Variable> variable,
        Optional<Waker> waker) {
    public Wait(Activity state, Optional<String> syscall, Optional<String> awaited, Optional<Waker> waker) {
        this(state, syscall, awaited, Optional.empty(), waker);
    }

    /**
     * What an address is in.
     *
     * @param name a symbol, the class of a Java object, or {@link #STACK}
     */
    public record Variable(String name, long offset) {
        /** The name of the waiter's own innermost frames. */
        public static final String STACK = "[stack]";

        /** The name, and any offset: {@code server+0x28}. */
        public String label() {
            return offset == 0 ? name : name + "+0x" + Long.toHexString(offset);
        }
    }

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

    public Wait withWaker(Optional<Waker> other) {
        return new Wait(state, syscall, awaited, variable, other);
    }

    /** The syscall and what it was for, such as {@code read(/etc/passwd)}; empty outside a syscall. */
    public Optional<String> label() {
        return syscall.map(
                name -> name + awaited.map(object -> "(" + object + ")").orElse(""));
    }
}
