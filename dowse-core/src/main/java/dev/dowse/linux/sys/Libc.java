package dev.dowse.linux.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Files and memory. Every descriptor that it opens is closed on exec. */
public final class Libc {
    public static final int PAGE_SIZE = 4096;
    public static final int SIGCONT = 18;
    public static final int SIGSTOP = 19;

    static final NativeLibrary C = new NativeLibrary("libc.so.6", "libc6");
    static final int CLOEXEC = 0x80000;

    static final int O_PATH = 0x200000;
    static final int AT_FDCWD = -100;
    private static final int O_NONBLOCK = 0x800;
    private static final int O_NOCTTY = 0x100;
    private static final int MEMBARRIER_CMD_GLOBAL = 1;
    private static final int SYS_FSOPEN = 430;
    private static final int SYS_FSCONFIG = 431;
    private static final int SYS_FSMOUNT = 432;
    private static final int FSCONFIG_CMD_CREATE = 6;
    private static final int SYSLOG_ACTION_READ_ALL = 3;
    private static final int SYSLOG_ACTION_SIZE_BUFFER = 10;

    private Libc() {}

    static Descriptor fileInMemory(byte[] content) {
        Descriptor file = new Descriptor(C.check("make a file in memory", "memfd_create", "dowse", 1));
        C.call("write", file.number(), Memory.copyOf(content), content.length);
        return file;
    }

    /** Opens a file, and never waits, not even if the path has become a FIFO. */
    public static Descriptor openForReading(Path path) {
        return openAt(null, PathBytes.of(path), O_NONBLOCK | O_NOCTTY);
    }

    /**
     * Opens a name in a folder, or without one in the working directory. A new file is private from its first moment.
     */
    static Descriptor openAt(@Nullable Descriptor folder, String name, int flags) {
        return openAt(folder, name.getBytes(UTF_8), flags);
    }

    static Descriptor openAt(@Nullable Descriptor folder, byte[] name, int flags) {
        ByteBuffer ended = Memory.allocate(name.length + 1).put(0, name);
        int readAndWriteForOwner = 0x180;
        int from = folder == null ? AT_FDCWD : folder.number();
        return new Descriptor(C.check(
                "open " + new String(name, UTF_8), "openat", from, ended, flags | CLOEXEC, readAndWriteForOwner));
    }

    /** Whether a thread has ended and been reaped. Unlike /proc, this hides no other user's. */
    public static boolean isGone(int tid) {
        return (int) C.call("getpgid", tid) < 0 && NativeLibrary.errno() == Errno.ESRCH;
    }

    /** A read-only mount that is in no folder, and ends with its descriptor. */
    public static Descriptor mountUnattached(String type) {
        String operation = "mount " + type;
        int closeOnExec = 1;
        int readOnly = 1;
        try (Descriptor context = new Descriptor(C.check(operation, "syscall", SYS_FSOPEN, type, closeOnExec))) {
            C.check(operation, "syscall", SYS_FSCONFIG, context.number(), FSCONFIG_CMD_CREATE, null, null, 0);
            return new Descriptor(C.check(operation, "syscall", SYS_FSMOUNT, context.number(), closeOnExec, readOnly));
        }
    }

    /** What is left of the kernel's log, which takes CAP_SYSLOG on most hosts. */
    public static String kernelLog() {
        String operation = "read the kernel's log";
        ByteBuffer text = Memory.allocate(C.check(operation, "klogctl", SYSLOG_ACTION_SIZE_BUFFER, null, 0));
        int length = C.check(operation, "klogctl", SYSLOG_ACTION_READ_ALL, text, text.capacity());
        byte[] bytes = new byte[length];
        text.get(bytes);
        return new String(bytes, UTF_8);
    }

    public static void signal(int pid, int number) {
        C.check("signal process " + pid, "kill", pid, number);
    }

    /** Waits until every BPF program that was running, other than those that may sleep, has ended. */
    public static void awaitRunningPrograms() {
        // This barrier is an RCU grace period. It is refused on kernels with tickless CPUs, and skipped with one CPU.
        if ((int) C.call("syscall", HostAbi.SYS_MEMBARRIER, MEMBARRIER_CMD_GLOBAL, 0, 0) < 0) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
    }

    /** Shared mappings that end together. Using one afterwards throws; it does not crash. */
    public static final class Mappings implements AutoCloseable {
        private final Arena lifetime = Arena.ofShared();
        private final List<long[]> ranges = new ArrayList<>();

        public ByteBuffer map(int descriptor, long offset, long size, boolean writable) {
            int shared = 1;
            long address = C.call("mmap", 0, size, writable ? 3 : 1, shared, descriptor, offset);
            if (address == -1) {
                throw new SystemException("cannot map " + size + " bytes of kernel memory", NativeLibrary.errno());
            }
            ranges.add(new long[] {address, size});
            return Memory.view(address, size, lifetime);
        }

        @Override
        public void close() {
            lifetime.close();
            ranges.forEach(range -> C.call("munmap", range[0], range[1]));
        }
    }
}
