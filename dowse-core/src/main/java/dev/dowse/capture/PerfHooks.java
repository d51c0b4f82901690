package dev.dowse.capture;

import static java.util.Objects.requireNonNull;

import dev.dowse.kernel.Preemption;
import dev.dowse.kernel.Tracefs;
import dev.dowse.sys.Descriptor;
import dev.dowse.sys.PerfEvents;
import dev.dowse.sys.SystemException;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/**
 * Decides, once, whether hooks go through perf events. Those cost more than raw hooks, but the kernel never preempts
 * them, and so has no cause to skip them for other threads.
 */
public final class PerfHooks {
    /** Those of dowse's tracepoints that a thread reaches with preemption on. */
    enum Tracepoint {
        SYS_ENTER("raw_syscalls"),
        SYS_EXIT("raw_syscalls"),
        SCHED_PROCESS_EXEC("sched"),
        SCHED_PROCESS_EXIT("sched");

        private final String subsystem;

        Tracepoint(String subsystem) {
            this.subsystem = subsystem;
        }
    }

    /** What the kernel allows on one tracepoint's perf events, for the whole machine. */
    private static final int MOST_PROGRAMS = 64;

    private static final Map<Tracepoint, Long> IDS = findIds();

    private PerfHooks() {}

    public static boolean areUsed() {
        return !IDS.isEmpty();
    }

    static Descriptor open(Tracepoint tracepoint) {
        return PerfEvents.tracepoint(requireNonNull(IDS.get(tracepoint)));
    }

    static boolean isCrowded(Tracepoint tracepoint) {
        try (Descriptor event = open(tracepoint)) {
            return PerfEvents.programsOn(event) >= MOST_PROGRAMS / 2;
        }
    }

    private static Map<Tracepoint, Long> findIds() {
        if (Features.isDisabled("perf_hooks")
                || !(Features.isDisabled("raw_hooks") || Preemption.reachesTracepoints())) {
            return Map.of();
        }
        try (Tracefs tracefs = new Tracefs()) {
            // This takes the same rights as a tracepoint's event, and is quicker to close.
            PerfEvents.stopwatch(0).close();
            Map<Tracepoint, Long> ids = new EnumMap<>(Tracepoint.class);
            for (Tracepoint each : Tracepoint.values()) {
                ids.put(each, tracefs.id(each.subsystem, each.name().toLowerCase(Locale.ROOT)));
            }
            return ids;
        } catch (SystemException e) {
            // A user with capabilities may be refused either. Raw hooks work, and their skips are reported.
            return Map.of();
        }
    }
}
