package dev.dowse.capture;

import dev.dowse.sys.BpfObject;
import dev.dowse.sys.BpfProgram;
import dev.dowse.sys.Descriptor;
import dev.dowse.sys.Errno;
import dev.dowse.sys.PerfEvents;
import dev.dowse.sys.SystemException;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** dowse's own programs on tracepoints, each named as in the C. */
enum Hook {
    SYSCALL_ENTRY(Skipped.SYSCALLS, PerfHooks.Tracepoint.SYS_ENTER),
    SYSCALL_EXIT(Skipped.SYSCALLS, PerfHooks.Tracepoint.SYS_EXIT),
    // These two have no raw form.
    ENTRY_TRACEPOINTS(Skipped.KERNEL_PROBES, PerfHooks.Tracepoint.SYS_ENTER),
    EXIT_TRACEPOINTS(Skipped.KERNEL_PROBES, PerfHooks.Tracepoint.SYS_EXIT),
    PROCESS_FORK(Skipped.PROCESSES),
    PROCESS_EXEC(Skipped.PROCESSES, PerfHooks.Tracepoint.SCHED_PROCESS_EXEC),
    PROCESS_EXIT(Skipped.PROCESSES, PerfHooks.Tracepoint.SCHED_PROCESS_EXIT),
    // These two stay raw: a tracepoint takes 64 programs through perf events, and additions have no such limit.
    ADDITION_EXEC(Skipped.PROCESSES),
    ADDITION_EXIT(Skipped.PROCESSES),
    MAPPINGS_SYSCALL(Skipped.MAPPINGS, PerfHooks.Tracepoint.SYS_EXIT),
    MAPPINGS_FORK(Skipped.MAPPINGS),
    MAPPINGS_EXEC(Skipped.MAPPINGS, PerfHooks.Tracepoint.SCHED_PROCESS_EXEC),
    MAPPINGS_EXIT(Skipped.MAPPINGS, PerfHooks.Tracepoint.SCHED_PROCESS_EXIT),
    SIGNAL_SENT(Skipped.SIGNALS),
    SIGNAL_DELIVERED(Skipped.SIGNALS),
    COUNT_TURN(Skipped.COUNTERS),
    THREAD_SWITCH(Skipped.WAITS),
    THREAD_WOKEN(Skipped.WAITS),
    PACKET_SENT(Skipped.WAITS),
    PACKETS_RECEIVED(Skipped.WAITS);

    final Skipped ifSkipped;

    /** Only for a hook that a kernel may preempt; see programs.h. */
    private final PerfHooks.@Nullable Tracepoint tracepoint;

    Hook(Skipped ifSkipped) {
        this(ifSkipped, null);
    }

    Hook(Skipped ifSkipped, PerfHooks.@Nullable Tracepoint tracepoint) {
        this.ifSkipped = ifSkipped;
        this.tracepoint = tracepoint;
    }

    private Optional<Long> perfEvent() {
        return Optional.ofNullable(tracepoint).flatMap(PerfHooks::idOf);
    }

    String program() {
        return (perfEvent().isPresent() ? "perf_" : "") + name().toLowerCase(Locale.ROOT);
    }

    void enable(BpfObject object) {
        object.enable(program());
        object.resize("hook_events", values().length);
    }

    @SuppressWarnings("EnumOrdinal") // Any number will do that no other hook has.
    void attach(Kernel kernel) {
        BpfProgram loaded = kernel.program(program());
        Optional<Long> id = perfEvent();
        kernel.skips().watch(loaded, ifSkipped);
        if (id.isEmpty()) {
            kernel.hold(loaded.attach());
            return;
        }
        try {
            Descriptor event = PerfEvents.tracepoint(id.get());
            kernel.hold(loaded.attach(event, 0));
            kernel.map("hook_events").put(ordinal(), event.number());
        } catch (SystemException e) {
            if (e.errno() != Errno.E2BIG) {
                throw e;
            }
            throw new SystemException(
                    "the kernel takes no more programs on a tracepoint that dowse needs; end another trace", e);
        }
    }
}
