package dev.dowse.linux.sys;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The little of ptrace that writing to another process's code can need. */
public final class Ptrace {
    private static final int PTRACE_SEIZE = 0x4206;
    private static final int PTRACE_INTERRUPT = 0x4207;
    private static final int SYS_PIDFD_GETFD = 438;
    private static final int F_GETFL = 3;
    private static final int O_ACCMODE = 3;
    private static final int O_RDWR = 2;

    private static final int PTRACE_CONT = 7;
    private static final int PTRACE_DETACH = 17;
    private static final int PTRACE_SYSCALL = 24;
    private static final int PTRACE_GETREGSET = 0x4204;
    private static final int PTRACE_SETREGSET = 0x4205;
    private static final int PTRACE_LISTEN = 0x4208;
    private static final int PTRACE_SECCOMP_GET_FILTER = 0x420c;
    private static final int PTRACE_GET_RSEQ_CONFIGURATION = 0x420f;
    private static final int TRACESYSGOOD_AND_TRACEEXEC = 0x11;
    private static final int NT_PRSTATUS = 1;
    private static final int MOST_REGISTER_BYTES = 512;
    private static final int MOST_FILTER_BYTES = 4096 * Long.BYTES;

    private static final int P_PID = 1;
    private static final int WNOWAIT = 0x1000000;
    /** WNOHANG, WSTOPPED, WEXITED and __WALL. */
    private static final int ANY_CHANGE = 0x40000007;

    private static final int CLD_TRAPPED = 4;
    private static final int SIGTRAP = 5;
    private static final int EVENT_EXEC = 4;

    /** Why a thread has stopped. {@code signal} is the one that it was about to get, or 0. */
    public record Stop(Kind kind, int signal) {
        public enum Kind {
            INTERRUPTED,
            /** The whole process is stopped, as by SIGSTOP. */
            GROUP,
            SIGNAL,
            SYSCALL,
            EXEC,
            ENDED
        }
    }

    private Ptrace() {}

    /** Like {@link #seize}, and the thread stops after an exec. No stop of its becomes a signal if the tracer dies. */
    public static void seizeToStop(int tid) {
        request("attach to", PTRACE_SEIZE, tid, 0, TRACESYSGOOD_AND_TRACEEXEC);
    }

    public static void resume(int tid, int signal, boolean untilSyscall) {
        request("resume", untilSyscall ? PTRACE_SYSCALL : PTRACE_CONT, tid, 0, signal);
    }

    /** Leaves a thread stopped with its process, until that is continued. */
    public static void listen(int tid) {
        request("wait for", PTRACE_LISTEN, tid, 0, 0);
    }

    public static void detach(int tid, int signal) {
        request("detach from", PTRACE_DETACH, tid, 0, signal);
    }

    private static int request(String verb, int request, int tid, Object address, Object data) {
        return Libc.C.check(
                verb.concat(" thread ").concat(Integer.toString(tid)), "ptrace", request, tid, address, data);
    }

    /**
     * The stop that a thread is in; empty if it runs. The kernel keeps the report: a signal then still arrives if the
     * tracer dies, and a child's status is left for whoever waits for it.
     */
    public static Optional<Stop> stopOf(int tid) {
        ByteBuffer info = Memory.allocate(128);
        if ((int) Libc.C.call("waitid", P_PID, tid, info, ANY_CHANGE | WNOWAIT) < 0) {
            return Optional.of(new Stop(Stop.Kind.ENDED, 0));
        }
        if (info.getInt(16) == 0) {
            return Optional.empty();
        }
        int signal = info.getInt(24) & 0xff;
        int event = info.getInt(24) >> 8;
        Stop.Kind kind;
        if (info.getInt(8) != CLD_TRAPPED) {
            kind = Stop.Kind.ENDED;
        } else if (event == 0) {
            kind = signal == (SIGTRAP | 0x80) ? Stop.Kind.SYSCALL : Stop.Kind.SIGNAL;
        } else if (event == EVENT_EXEC) {
            kind = Stop.Kind.EXEC;
        } else {
            kind = signal == SIGTRAP ? Stop.Kind.INTERRUPTED : Stop.Kind.GROUP;
        }
        return Optional.of(new Stop(kind, kind == Stop.Kind.SIGNAL ? signal : 0));
    }

    /** Frees a seized thread if it has ended. An exec in its process waits for that. Any thread may call it. */
    public static void reapIfEnded(int tid) {
        if (stopOf(tid).filter(stop -> stop.kind() == Stop.Kind.ENDED).isPresent()) {
            Libc.C.call("waitid", P_PID, tid, Memory.allocate(128), ANY_CHANGE);
        }
    }

    public static ByteBuffer registers(int tid) {
        ByteBuffer set = Memory.allocate(MOST_REGISTER_BYTES);
        return set.limit(transfer("read the registers of", PTRACE_GETREGSET, tid, set));
    }

    public static void setRegisters(int tid, ByteBuffer set) {
        transfer("set the registers of", PTRACE_SETREGSET, tid, set);
    }

    private static int transfer(String verb, int request, int tid, ByteBuffer set) {
        ByteBuffer vector = Memory.allocate(2 * Long.BYTES)
                .putLong(0, Memory.addressOf(set))
                .putLong(Long.BYTES, set.limit());
        try {
            request(verb, request, tid, NT_PRSTATUS, vector);
            return (int) vector.getLong(Long.BYTES);
        } finally {
            Reference.reachabilityFence(set);
        }
    }

    /** The address of a stopped thread's {@code struct rseq}, or 0. */
    public static long rseqOf(int tid) {
        ByteBuffer configuration = Memory.allocate(24);
        Libc.C.call("ptrace", PTRACE_GET_RSEQ_CONFIGURATION, tid, configuration.capacity(), configuration);
        return configuration.getLong(0);
    }

    /** The seccomp filters of a stopped thread that has some. It takes CAP_SYS_ADMIN, and a tracer that has none. */
    public static List<SeccompFilter> filtersOf(int tid) {
        List<SeccompFilter> filters = new ArrayList<>();
        while (true) {
            ByteBuffer program = Memory.allocate(MOST_FILTER_BYTES);
            try {
                int count =
                        request("read the seccomp filter of", PTRACE_SECCOMP_GET_FILTER, tid, filters.size(), program);
                filters.add(new SeccompFilter(program.limit(count * Long.BYTES)));
            } catch (SystemException e) {
                if (e.errno() != Errno.ENOENT) {
                    throw e;
                }
                return filters;
            }
        }
    }

    /**
     * Makes the calling thread the tracer of another, which does not stop. That lasts until the calling thread ends.
     */
    public static void seize(int tid) {
        request("attach to", PTRACE_SEIZE, tid, 0, 0);
    }

    /** Has a seized thread stop before it next runs an instruction of its own. */
    public static void interrupt(int tid) {
        request("stop", PTRACE_INTERRUPT, tid, 0, 0);
    }

    /** A process's own open file, if it may read and write that. A name under /proc could lead to any other by now. */
    public static Optional<Descriptor> borrowIfWritable(int pid, int number) {
        try (Descriptor process = Child.open(pid)) {
            int borrowed = (int) Libc.C.call("syscall", SYS_PIDFD_GETFD, process.number(), number, 0);
            if (borrowed < 0) {
                return Optional.empty();
            }
            Descriptor file = new Descriptor(borrowed);
            if (((int) Libc.C.call("fcntl", borrowed, F_GETFL) & O_ACCMODE) == O_RDWR) {
                return Optional.of(file);
            }
            file.close();
            return Optional.empty();
        }
    }
}
