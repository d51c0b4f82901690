package dev.dowse.linux.sys;

/** The error numbers that dowse itself acts on. */
public final class Errno {
    public static final int EPERM = 1;
    public static final int ENOENT = 2;
    public static final int ESRCH = 3;
    static final int EINTR = 4;
    public static final int E2BIG = 7;
    public static final int ENOEXEC = 8;
    static final int EBADF = 9;
    static final int EAGAIN = 11;
    public static final int EACCES = 13;
    public static final int ENODEV = 19;
    public static final int ENOTDIR = 20;
    static final int EINVAL = 22;
    public static final int EMFILE = 24;
    public static final int EPIPE = 32;
    public static final int EOPNOTSUPP = 95;
    public static final int EADDRNOTAVAIL = 99;
    /** The kernel's internal "not supported", which some calls let out. */
    public static final int ENOTSUPP = 524;

    private Errno() {}

    public static String describe(int errno) {
        return errno == ENOTSUPP ? describe(EOPNOTSUPP) : Memory.stringAt(Libc.C.call("strerror", errno));
    }

    /** What a signal means, as in "Killed". */
    public static String describeSignal(int signal) {
        return Memory.stringAt(Libc.C.call("strsignal", signal));
    }
}
