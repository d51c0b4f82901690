package dev.dowse.event;

import java.util.Locale;

/** What a thread is doing with its time. */
public enum Activity {
    RUNNING,
    /** Waiting for a CPU. */
    RUNNABLE,
    /** Blocked until something happens, or a signal comes. */
    SLEEPING,
    /** Blocked where no signal can reach it: mostly for a disk, but also for a lock in the kernel. */
    DISK,
    /** Stopped by a signal or a debugger. */
    STOPPED;

    /** The activity's name, as the outputs write it. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    public boolean isBlocked() {
        return this != RUNNING && this != RUNNABLE;
    }
}
