package dev.dowse.linux.sys;

import static dev.dowse.linux.sys.Libc.C;

/** The nice values of this process's threads. A higher one gets less of a CPU that others want. */
public final class Nice {
    private static final int PRIO_PROCESS = 0;
    private static final int THIS_THREAD = 0;

    private Nice() {}

    public static int ofThisThread() {
        return (int) C.call("getpriority", PRIO_PROCESS, THIS_THREAD);
    }

    /** Whether a value that has been raised can be lowered again, which takes CAP_SYS_NICE or a limit that allows it. */
    public static boolean canBeLowered() {
        int present = ofThisThread();
        return set(THIS_THREAD, present - 1) && set(THIS_THREAD, present);
    }

    /** False if that is not allowed, or if the thread has ended. */
    public static boolean set(int tid, int value) {
        return (int) C.call("setpriority", PRIO_PROCESS, tid, value) == 0;
    }
}
