package dev.dowse.linux.sys;

import java.lang.foreign.Arena;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/** A child of this process, held by a pidfd so that a reused pid is never mistaken for it. */
public final class Child implements AutoCloseable {
    private static final int SYS_PIDFD_SEND_SIGNAL = 424;
    private static final int SYS_PIDFD_OPEN = 434;
    private static final int P_PIDFD = 3;
    private static final int WEXITED = 4;
    private static final int CLD_EXITED = 1;
    private static final int SIGINFO_SIZE = 128;

    private final int pid;
    private final Descriptor pidfd;

    public Child(int pid) {
        this.pid = pid;
        this.pidfd = open(pid);
    }

    static Descriptor open(int pid) {
        return new Descriptor(Libc.C.check("open process " + pid, "syscall", SYS_PIDFD_OPEN, pid, 0));
    }

    /** A child, and our end of a socket whose other end is its descriptor {@code socketNumber}. */
    public record Spawned(Child child, Descriptor socket) {}

    public static Spawned spawn(List<String> argv, int socketNumber) {
        ByteBuffer pair = Memory.allocate(2 * Integer.BYTES);
        int unix = 1;
        int seqpacket = 5;
        Libc.C.check("create a socket pair", "socketpair", unix, seqpacket | Libc.CLOEXEC, 0, pair);
        Descriptor ours = new Descriptor(pair.getInt(0));

        ByteBuffer words = Memory.cString(String.join("\0", argv));
        ByteBuffer pointers = pointersInto(words);
        long own = Memory.view(Libc.C.find("environ").address(), Long.BYTES, Arena.global())
                .getLong(0);
        ByteBuffer actions = Memory.allocate(256);
        ByteBuffer pid = Memory.ofInt(0);
        try (Descriptor theirs = new Descriptor(pair.getInt(Integer.BYTES))) {
            Libc.C.call("posix_spawn_file_actions_init", actions);
            Libc.C.call("posix_spawn_file_actions_adddup2", actions, theirs.number(), socketNumber);
            int error = (int) Libc.C.call("posix_spawn", pid, argv.getFirst(), actions, null, pointers, own);
            Libc.C.call("posix_spawn_file_actions_destroy", actions);

            if (error != 0) {
                ours.close();
                throw new SystemException("cannot start " + argv.getFirst(), error);
            }
        } finally {
            Reference.reachabilityFence(words);
        }
        return new Spawned(new Child(pid.getInt(0)), ours);
    }

    /** An array of pointers to each of the strings in a buffer, and then a null pointer. */
    private static ByteBuffer pointersInto(ByteBuffer strings) {
        int[] starts = IntStream.range(0, strings.capacity())
                .filter(at -> at == 0 || strings.get(at - 1) == 0)
                .toArray();
        ByteBuffer pointers = Memory.allocate((starts.length + 1) * Long.BYTES);
        for (int i = 0; i < starts.length; i++) {
            pointers.putLong(i * Long.BYTES, Memory.addressOf(strings) + starts[i]);
        }
        return pointers;
    }

    public int pid() {
        return pid;
    }

    /** The child's pidfd, which becomes readable when the child ends. */
    public int descriptor() {
        return pidfd.number();
    }

    public boolean endsWithin(int millis) {
        return pidfd.isReadableWithin(millis);
    }

    /** Waits for the child's end, once; returns its exit code, or 128 plus the signal that killed it. */
    public int reap() {
        // While this process is the child's ptracer, waitid would also return at each stop.
        endsWithin(-1);
        ByteBuffer info = Memory.allocate(SIGINFO_SIZE);
        Libc.C.check("wait for process " + pid, "waitid", P_PIDFD, pidfd.number(), info, WEXITED);
        int status = info.getInt(24);
        return info.getInt(8) == CLD_EXITED ? status : 128 + status;
    }

    /** Sends the child a signal. Does nothing if the child has ended. */
    public void signal(int number) {
        if ((int) Libc.C.call("syscall", SYS_PIDFD_SEND_SIGNAL, pidfd.number(), number, null, 0) < 0
                && NativeLibrary.errno() != Errno.ESRCH) {
            throw new SystemException("cannot signal process " + pid, NativeLibrary.errno());
        }
    }

    @Override
    public void close() {
        pidfd.close();
    }
}
