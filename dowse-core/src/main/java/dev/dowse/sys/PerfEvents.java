package dev.dowse.sys;

import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/** perf_event_open(2). */
public final class PerfEvents {
    private static final Path UPROBE_SOURCE = Path.of("/sys/bus/event_source/devices/uprobe");
    private static final int SYS_PERF_EVENT_OPEN = 298;
    private static final int FD_CLOEXEC = 8;
    private static final int TYPE_SOFTWARE = 1;
    private static final int CPU_CLOCK = 0;
    private static final int MINOR_FAULTS = 5;
    private static final int MAJOR_FAULTS = 6;

    // struct perf_event_attr
    private static final int ATTR_SIZE = 112;
    private static final int CONFIG = 8;
    private static final int SAMPLE_PERIOD = 16;
    private static final int FLAGS = 40;
    private static final int EXCLUDE_IDLE = 1 << 7;
    private static final int UPROBE_PATH = 56;
    private static final int UPROBE_OFFSET = 64;

    private PerfEvents() {}

    /** A breakpoint in the memory of one thread's process, or with {@code tid} 0 in every process. */
    public static Descriptor uprobe(Path file, Uprobe uprobe, boolean onReturn, int tid) {
        ByteBuffer path = Memory.cString(file.toString());
        ByteBuffer attributes = attributes(uprobeType(), uprobe.semaphore() << Integer.SIZE | (onReturn ? 1 : 0))
                .putLong(UPROBE_PATH, Memory.addressOf(path))
                .putLong(UPROBE_OFFSET, uprobe.offset());
        try {
            // An event has to name a task or a CPU, but a BPF program on a uprobe runs on every CPU.
            return tid == 0 ? open("a uprobe", attributes, -1, 0) : open("a uprobe", attributes, tid, -1);
        } finally {
            Reference.reachabilityFence(path);
        }
    }

    /** Fires on every major or minor page fault on one CPU. */
    public static Descriptor faults(boolean major, int cpu) {
        ByteBuffer attributes =
                attributes(TYPE_SOFTWARE, major ? MAJOR_FAULTS : MINOR_FAULTS).putLong(SAMPLE_PERIOD, 1);
        return open("the page fault event", attributes, -1, cpu);
    }

    /** Fires at every period on one CPU, unless that is idle. */
    public static Descriptor clock(long periodNanos, int cpu) {
        ByteBuffer attributes = attributes(TYPE_SOFTWARE, CPU_CLOCK)
                .putLong(SAMPLE_PERIOD, periodNanos)
                .putLong(FLAGS, EXCLUDE_IDLE);
        return open("the CPU's clock", attributes, -1, cpu);
    }

    private static int uprobeType() {
        try {
            return Integer.parseInt(
                    Files.readString(UPROBE_SOURCE.resolve("type")).strip());
        } catch (IOException e) {
            throw new SystemException(
                    "there is no " + UPROBE_SOURCE + "; mount /sys, or use a kernel with CONFIG_UPROBE_EVENTS", e);
        }
    }

    private static ByteBuffer attributes(int type, long config) {
        return Memory.allocate(ATTR_SIZE).putInt(0, type).putInt(4, ATTR_SIZE).putLong(CONFIG, config);
    }

    private static Descriptor open(String what, ByteBuffer attributes, int pid, int cpu) {
        return new Descriptor(
                Libc.C.check("open " + what, "syscall", SYS_PERF_EVENT_OPEN, attributes, pid, cpu, -1, FD_CLOEXEC));
    }
}
