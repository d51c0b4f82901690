package dev.dowse.capture;

import dev.dowse.capture.PerfHooks.Point;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.BpfProgram;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.SystemException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One of dowse's own programs on a tracepoint.
 *
 * @param tracepoint only of a hook that has a form for perf events; see programs.h
 */
record Hook(String name, Skipped ifSkipped, @Nullable Point tracepoint) {
    static final Hook SYSCALL_ENTRY = new Hook("syscall_entry", Skipped.SYSCALLS, Point.SYS_ENTER);
    static final Hook SYSCALL_EXIT = new Hook("syscall_exit", Skipped.SYSCALLS, Point.SYS_EXIT);
    static final Hook PROCESS_FORK = new Hook("process_fork", Skipped.PROCESSES, null);
    static final Hook PROCESS_EXEC = new Hook("process_exec", Skipped.PROCESSES, Point.SCHED_PROCESS_EXEC);
    static final Hook PROCESS_EXIT = new Hook("process_exit", Skipped.PROCESSES, Point.SCHED_PROCESS_EXIT);
    static final Hook ADDITION_EXEC = new Hook("addition_exec", Skipped.PROCESSES, Point.SCHED_PROCESS_EXEC);
    static final Hook ADDITION_EXIT = new Hook("addition_exit", Skipped.PROCESSES, Point.SCHED_PROCESS_EXIT);
    static final Hook MAPPINGS_SYSCALL = new Hook("mappings_syscall", Skipped.MAPPINGS, Point.SYS_EXIT);
    static final Hook MAPPINGS_FORK = new Hook("mappings_fork", Skipped.MAPPINGS, null);
    static final Hook MAPPINGS_EXEC = new Hook("mappings_exec", Skipped.MAPPINGS, Point.SCHED_PROCESS_EXEC);
    static final Hook SIGNAL_SENT = new Hook("signal_sent", Skipped.SIGNALS, null);
    static final Hook SIGNAL_DELIVERED = new Hook("signal_delivered", Skipped.SIGNALS, null);
    static final Hook COUNT_TURN = new Hook("count_turn", Skipped.COUNTERS, null);
    static final Hook THREAD_SWITCH = new Hook("thread_switch", Skipped.WAITS, null);
    static final Hook THREAD_WOKEN = new Hook("thread_woken", Skipped.WAITS, null);
    static final Hook PACKET_SENT = new Hook("packet_sent", Skipped.WAITS, null);
    static final Hook PACKETS_RECEIVED = new Hook("packets_received", Skipped.WAITS, null);

    // These two have no raw form.
    static final Hook ENTRY_TRACEPOINTS = new Hook("entry_tracepoints", Skipped.KERNEL_PROBES, Point.SYS_ENTER);
    static final Hook EXIT_TRACEPOINTS = new Hook("exit_tracepoints", Skipped.KERNEL_PROBES, Point.SYS_EXIT);

    /** For hooks that can be many, so that they leave other tracers room. */
    Hook rawIfCrowded() {
        return throughPerf().filter(PerfHooks::isCrowded).isPresent() ? new Hook(name, ifSkipped, null) : this;
    }

    private Optional<Point> throughPerf() {
        return Optional.ofNullable(tracepoint).filter(_ -> PerfHooks.areUsed());
    }

    private String program() {
        return throughPerf().isPresent() ? "perf_" + name : name;
    }

    void enable(BpfObject object) {
        object.enable(program());
    }

    void attach(BpfPrograms kernel) {
        BpfProgram loaded = kernel.program(program());
        kernel.skips().watch(loaded, ifSkipped);
        throughPerf().ifPresentOrElse(place -> attach(kernel, loaded, place), () -> kernel.own(loaded.attach()));
    }

    @SuppressWarnings("EnumOrdinal") // Any number will do that no other tracepoint has.
    private static void attach(BpfPrograms kernel, BpfProgram loaded, Point place) {
        try {
            Descriptor event = PerfHooks.open(place);
            kernel.own(loaded.attach(event, 0));
            kernel.map("hook_events").put(place.ordinal(), event.number());
        } catch (SystemException e) {
            if (e.errno() != Errno.E2BIG) {
                throw e;
            }
            throw new SystemException(
                    "the kernel takes no more programs on a tracepoint that dowse needs; end another trace", e);
        }
    }
}
