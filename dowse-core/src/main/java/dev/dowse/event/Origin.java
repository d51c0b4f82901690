package dev.dowse.event;

import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** When and where an event happened. Not a record, so that it can learn more without breaking its users. */
public final class Origin {
    private final long timeNanos;
    private final int pid;
    private final int tid;
    private final String comm;
    private final int cpu;
    private final @Nullable Stack stack;
    private final @Nullable String inside;
    private final Value.@Nullable Struct context;
    private final @Nullable String processTitle;
    private final long goroutine;
    private final @Nullable Workload workload;

    public Origin(long timeNanos, int pid, int tid, String comm, int cpu) {
        this(timeNanos, pid, tid, comm, cpu, null, null, null, null, 0, null);
    }

    private Origin(
            long timeNanos,
            int pid,
            int tid,
            String comm,
            int cpu,
            @Nullable Stack stack,
            @Nullable String inside,
            Value.@Nullable Struct context,
            @Nullable String processTitle,
            long goroutine,
            @Nullable Workload workload) {
        this.workload = workload;
        this.processTitle = processTitle;
        this.goroutine = goroutine;
        this.context = context;
        this.stack = stack;
        this.inside = inside;
        this.timeNanos = timeNanos;
        this.pid = pid;
        this.tid = tid;
        this.comm = comm;
        this.cpu = cpu;
    }

    /**
     * When the event happened, on CLOCK_MONOTONIC, like {@link System#nanoTime}. For a call or a syscall, its start.
     */
    public long timeNanos() {
        return timeNanos;
    }

    public int pid() {
        return pid;
    }

    public int tid() {
        return tid;
    }

    /** The thread's name. Bytes that are not UTF-8 are written as {@code \xNN}. */
    public String comm() {
        return comm;
    }

    public int cpu() {
        return cpu;
    }

    /**
     * The thread's stack. It is present for waits and samples; for syscalls, probes and faults if stacks were asked
     * for.
     */
    public Optional<Stack> stack() {
        return Optional.ofNullable(stack);
    }

    public Origin withStack(@Nullable Stack calls) {
        return new Origin(timeNanos, pid, tid, comm, cpu, calls, inside, context, processTitle, goroutine, workload);
    }

    /** The innermost open call of those that the trace was to stay inside. Only waits and samples have it. */
    public Optional<String> inside() {
        return Optional.ofNullable(inside);
    }

    public Origin withInside(@Nullable String function) {
        return new Origin(timeNanos, pid, tid, comm, cpu, stack, function, context, processTitle, goroutine, workload);
    }

    /** The fields that the request added, as they were when the event ended. */
    public Optional<Value.Struct> context() {
        return Optional.ofNullable(context);
    }

    public Origin withContext(Value.@Nullable Struct fields) {
        return new Origin(timeNanos, pid, tid, comm, cpu, stack, inside, fields, processTitle, goroutine, workload);
    }

    /** What the thread was running in. It is present in a live trace whose context has a unit, container or pod. */
    public Optional<Workload> workload() {
        return Optional.ofNullable(workload);
    }

    public Origin withWorkload(@Nullable Workload around) {
        return new Origin(timeNanos, pid, tid, comm, cpu, stack, inside, context, processTitle, goroutine, around);
    }

    /**
     * The title that the process has written over its arguments, such as {@code nginx: worker process}. Only waits and
     * samples have it.
     */
    public Optional<String> processTitle() {
        return Optional.ofNullable(processTitle);
    }

    public Origin withProcessTitle(@Nullable String title) {
        return new Origin(timeNanos, pid, tid, comm, cpu, stack, inside, context, title, goroutine, workload);
    }

    /** The id of the goroutine that the thread was running for, as Go's {@code runtime.Stack} prints it. */
    public OptionalLong goroutine() {
        return goroutine == 0 ? OptionalLong.empty() : OptionalLong.of(goroutine);
    }

    /** An id of 0 stands for none. */
    public Origin withGoroutine(long id) {
        return new Origin(timeNanos, pid, tid, comm, cpu, stack, inside, context, processTitle, id, workload);
    }

    public Origin withTimeNanos(long nanos) {
        return new Origin(nanos, pid, tid, comm, cpu, stack, inside, context, processTitle, goroutine, workload);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Origin that
                && timeNanos == that.timeNanos
                && pid == that.pid
                && tid == that.tid
                && cpu == that.cpu
                && goroutine == that.goroutine
                && comm.equals(that.comm)
                && Objects.equals(processTitle, that.processTitle)
                && Objects.equals(context, that.context)
                && Objects.equals(workload, that.workload)
                && Objects.equals(inside, that.inside)
                && Objects.equals(stack, that.stack);
    }

    @Override
    public int hashCode() {
        return Objects.hash(timeNanos, pid, tid, comm, cpu);
    }

    @Override
    public String toString() {
        return Printable.of(comm) + "/" + tid + " at " + timeNanos;
    }
}
