package dev.dowse.linux.sys;

import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** perf_event_open(2). */
public final class PerfEvents {
    private static final Path UPROBE_SOURCE = Path.of("/sys/bus/event_source/devices/uprobe");
    private static final Path KPROBE_SOURCE = UPROBE_SOURCE.resolveSibling("kprobe");
    private static final int FD_CLOEXEC = 8;
    private static final long IOC_QUERY_BPF = 0xc008240aL;
    private static final int TYPE_SOFTWARE = 1;
    private static final int TYPE_TRACEPOINT = 2;
    private static final int CPU_CLOCK = 0;
    private static final int MINOR_FAULTS = 5;
    private static final int MAJOR_FAULTS = 6;

    // struct perf_event_attr
    private static final int ATTR_SIZE = 112;
    private static final int CONFIG = 8;
    private static final int SAMPLE_PERIOD = 16;
    private static final int FLAGS = 40;
    private static final int DISABLED = 1;
    private static final int PINNED = 1 << 2;
    private static final int EXCLUDE_IDLE = 1 << 7;
    private static final int PROBE_TARGET = 56;
    private static final int UPROBE_OFFSET = 64;

    private PerfEvents() {}

    /** A breakpoint in the memory of one thread's process, or with {@code tid} 0 in every process. */
    public static Descriptor uprobe(Path file, Uprobe uprobe, boolean onReturn, int tid) {
        ByteBuffer path = Memory.cString(file.toString());
        ByteBuffer attributes = attributes(
                        typeOf(UPROBE_SOURCE), uprobe.semaphore() << Integer.SIZE | (onReturn ? 1 : 0))
                .putLong(PROBE_TARGET, Memory.addressOf(path))
                .putLong(UPROBE_OFFSET, uprobe.offset());
        try {
            // An event has to name a task or a CPU, but a BPF program on a uprobe runs on every CPU.
            return tid == 0 ? open("a uprobe", attributes, -1, 0) : open("a uprobe", attributes, tid, -1);
        } finally {
            Reference.reachabilityFence(path);
        }
    }

    /** An event that fires on every major or minor page fault on one CPU. */
    public static Descriptor faults(boolean major, int cpu) {
        ByteBuffer attributes =
                attributes(TYPE_SOFTWARE, major ? MAJOR_FAULTS : MINOR_FAULTS).putLong(SAMPLE_PERIOD, 1);
        return open("the page fault event", attributes, -1, cpu);
    }

    /** An event that fires at every period on one CPU, unless that is idle. */
    public static Descriptor clock(long periodNanos, int cpu) {
        ByteBuffer attributes = attributes(TYPE_SOFTWARE, CPU_CLOCK)
                .putLong(SAMPLE_PERIOD, periodNanos)
                .putLong(FLAGS, EXCLUDE_IDLE);
        return open("the CPU's clock", attributes, -1, cpu);
    }

    /** Like {@link #clock}, but it also fires while the CPU is idle. */
    public static Descriptor steadyClock(long periodNanos, int cpu) {
        return open(
                "the CPU's clock", attributes(TYPE_SOFTWARE, CPU_CLOCK).putLong(SAMPLE_PERIOD, periodNanos), -1, cpu);
    }

    /** An event that counts one CPU's nanoseconds, and never fires. */
    public static Descriptor stopwatch(int cpu) {
        return steadyClock(0, cpu);
    }

    /**
     * An event that counts all that happens on one CPU, or with {@code cpu} -1 in this thread. It never shares its
     * register in turns.
     */
    public static Descriptor counter(Counter counter, int cpu) {
        ByteBuffer attributes = attributes(counter.type(), counter.config()).putLong(FLAGS, PINNED);
        return open("a counter", attributes, cpu < 0 ? 0 : -1, cpu);
    }

    /**
     * An event for a tracepoint. Like a kprobe's, it serves every CPU: a BPF program runs wherever the hook is reached,
     * even for a disabled event.
     */
    public static Descriptor tracepoint(long id) {
        return open("a tracepoint", attributes(TYPE_TRACEPOINT, id).putLong(FLAGS, DISABLED), -1, 0);
    }

    /** How many BPF programs anyone has attached to this event's tracepoint. */
    public static int programsOn(Descriptor event) {
        ByteBuffer query = Memory.allocate(2 * Integer.BYTES);
        Libc.C.check("count a tracepoint's programs", "ioctl", event.number(), IOC_QUERY_BPF, query);
        return query.getInt(Integer.BYTES);
    }

    public static Descriptor kprobe(String function, boolean onReturn) {
        ByteBuffer name = Memory.cString(function);
        try {
            return open(
                    "a kprobe",
                    attributes(typeOf(KPROBE_SOURCE), onReturn ? 1 : 0).putLong(PROBE_TARGET, Memory.addressOf(name)),
                    -1,
                    0);
        } finally {
            Reference.reachabilityFence(name);
        }
    }

    public static boolean hasKprobes() {
        return Files.exists(KPROBE_SOURCE);
    }

    private static int typeOf(Path source) {
        try {
            return Integer.parseInt(Files.readString(source.resolve("type")).strip());
        } catch (IOException e) {
            String option = "CONFIG_" + source.getFileName().toString().toUpperCase(Locale.ROOT) + "_EVENTS";
            throw new SystemException("there is no " + source + "; mount /sys, or use a kernel with " + option, e);
        }
    }

    private static ByteBuffer attributes(int type, long config) {
        return Memory.allocate(ATTR_SIZE).putInt(0, type).putInt(4, ATTR_SIZE).putLong(CONFIG, config);
    }

    private static Descriptor open(String what, ByteBuffer attributes, int pid, int cpu) {
        return new Descriptor(Libc.C.check(
                "open " + what, "syscall", HostAbi.SYS_PERF_EVENT_OPEN, attributes, pid, cpu, -1, FD_CLOEXEC));
    }
}
