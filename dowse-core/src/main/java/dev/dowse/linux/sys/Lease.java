package dev.dowse.linux.sys;

/**
 * A read lease on a file that is open for reading. Whoever opens the file for writing, or truncates it, waits until the
 * lease is given up, or for the 45 seconds of fs.lease-break-time. It ends with its descriptor.
 */
public final class Lease {
    private static final int F_SETOWN = 8;
    private static final int F_SETSIG = 10;
    private static final int F_SETLEASE = 1024;
    private static final int F_GETLEASE = 1025;
    private static final int F_RDLCK = 0;
    private static final int F_UNLCK = 2;
    private static final int SIGURG = 23;

    private Lease() {}

    /**
     * Takes a lease. That fails while the file is open for writing, for another user's without CAP_LEASE, and on most
     * network file systems.
     */
    public static boolean take(Descriptor file) {
        // The kernel would announce a writer by SIGIO, which kills. Until it is told to send none, it sends a harmless
        // one.
        Libc.C.call("fcntl", file.number(), F_SETSIG, SIGURG);
        boolean isTaken = (int) Libc.C.call("fcntl", file.number(), F_SETLEASE, F_RDLCK) == 0;
        Libc.C.call("fcntl", file.number(), F_SETOWN, 0);
        return isTaken;
    }

    /** Whether a writer waits, or has waited too long. */
    public static boolean isWanted(Descriptor file) {
        return (int) Libc.C.call("fcntl", file.number(), F_GETLEASE) != F_RDLCK;
    }

    public static void giveUp(Descriptor file) {
        Libc.C.call("fcntl", file.number(), F_SETLEASE, F_UNLCK);
    }
}
