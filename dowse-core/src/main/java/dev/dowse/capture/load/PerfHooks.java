package dev.dowse.capture.load;

import static java.util.Objects.requireNonNull;

import dev.dowse.linux.kernel.Preemption;
import dev.dowse.linux.kernel.Tracefs;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.PerfEvents;
import dev.dowse.linux.sys.SystemException;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/**
 * Decides, once, whether hooks go through perf events. Those cost more than raw hooks, but the kernel never preempts
 * them, and so has no cause to skip them for other threads.
 */
public final class PerfHooks {
    /** The tracepoints of dowse's hooks that a thread reaches with preemption on. */
    public enum Point {
        SYS_ENTER("raw_syscalls"),
        SYS_EXIT("raw_syscalls"),
        SCHED_PROCESS_EXEC("sched"),
        SCHED_PROCESS_EXIT("sched"),
        MA_WRITE("maple_tree"),
        MMAP_LOCK_RELEASED("mmap_lock");

        private final String subsystem;

        Point(String subsystem) {
            this.subsystem = subsystem;
        }
    }

    /** How many programs the kernel allows on one tracepoint's perf events, for the whole machine. */
    private static final int MOST_PROGRAMS = 64;

    private static final boolean IS_PREEMPTED = Preemption.reachesTracepoints();
    private static final Map<Point, Long> IDS = findIds();

    private PerfHooks() {}

    public static boolean areUsed() {
        return !IDS.isEmpty();
    }

    /**
     * Whether the kernel may skip a hook: a raw hook is skipped only while another thread is preempted in it, and a
     * perf event's in a call on a map.
     */
    public static boolean maySkip() {
        return IS_PREEMPTED || areUsed();
    }

    static Descriptor open(Point tracepoint) {
        return PerfEvents.tracepoint(requireNonNull(IDS.get(tracepoint)));
    }

    static boolean isCrowded(Point tracepoint) {
        try (Descriptor event = open(tracepoint)) {
            return PerfEvents.programsOn(event) >= MOST_PROGRAMS / 2;
        }
    }

    private static Map<Point, Long> findIds() {
        if (Features.isDisabled("perf_hooks") || !(Features.isDisabled("raw_hooks") || IS_PREEMPTED)) {
            return Map.of();
        }
        try (Tracefs tracefs = new Tracefs()) {
            // A stopwatch event takes the same rights as a tracepoint's event, and is quicker to close.
            PerfEvents.stopwatch(0).close();
            Map<Point, Long> ids = new EnumMap<>(Point.class);
            for (Point each : Point.values()) {
                ids.put(each, tracefs.id(each.subsystem, each.name().toLowerCase(Locale.ROOT)));
            }
            return ids;
        } catch (SystemException e) {
            // A user with capabilities may be refused either. Raw hooks work, and their skips are reported.
            return Map.of();
        }
    }
}
