package dev.dowse.sys;

/** The little of ptrace that writing to another process's code can need. */
public final class Ptrace {
    private static final int PTRACE_SEIZE = 0x4206;

    private Ptrace() {}

    /** Makes the calling thread the tracer of another, which does not stop. That lasts until the calling thread ends. */
    public static void seize(int tid) {
        Libc.C.check("attach to thread " + tid, "ptrace", PTRACE_SEIZE, tid, 0, 0);
    }
}
