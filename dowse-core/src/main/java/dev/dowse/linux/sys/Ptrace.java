package dev.dowse.linux.sys;

import java.util.Optional;

/** The little of ptrace that writing to another process's code can need. */
public final class Ptrace {
    private static final int PTRACE_SEIZE = 0x4206;
    private static final int PTRACE_INTERRUPT = 0x4207;
    private static final int SYS_PIDFD_GETFD = 438;
    private static final int F_GETFL = 3;
    private static final int O_ACCMODE = 3;
    private static final int O_RDWR = 2;

    private Ptrace() {}

    /**
     * Makes the calling thread the tracer of another, which does not stop. That lasts until the calling thread ends.
     */
    public static void seize(int tid) {
        Libc.C.check("attach to thread " + tid, "ptrace", PTRACE_SEIZE, tid, 0, 0);
    }

    /** Has a seized thread stop before it next runs an instruction of its own. */
    public static void interrupt(int tid) {
        Libc.C.check("stop thread " + tid, "ptrace", PTRACE_INTERRUPT, tid, 0, 0);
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
