package dev.dowse.linux.sys;

import static dev.dowse.linux.sys.Libc.C;

import java.util.function.Supplier;

/** The lowest real-time priority, at which no ordinary thread takes the CPU from this one. */
public final class RealTime {
    private static final int SCHED_FIFO = 1;
    private static final int SCHED_RR = 2;
    private static final int SCHED_DEADLINE = 6;
    private static final int SCHED_RESET_ON_FORK = 0x40000000;

    private RealTime() {}

    /** Does short work at that priority, or without the right to it (CAP_SYS_NICE) at the thread's own. */
    public static <T> T during(Supplier<T> work) {
        int former = (int) C.call("sched_getscheduler", 0);
        int policy = former & ~SCHED_RESET_ON_FORK;
        boolean isOrdinary = former >= 0 && policy != SCHED_FIFO && policy != SCHED_RR && policy != SCHED_DEADLINE;
        if (!isOrdinary || !set(SCHED_FIFO | (former & SCHED_RESET_ON_FORK), 1)) {
            return work.get();
        }
        try {
            return work.get();
        } finally {
            set(former, 0);
        }
    }

    private static boolean set(int policy, int priority) {
        return (int) C.call("sched_setscheduler", 0, policy, Memory.ofInt(priority)) == 0;
    }
}
