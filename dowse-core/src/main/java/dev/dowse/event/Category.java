package dev.dowse.event;

import java.util.Locale;

/** What a timeline tells its events apart by. Later releases may add some. */
public enum Category {
    SYSCALL,
    CALL,
    PROBE,
    RETURN,
    FAULT,
    SIGNAL,
    PROCESS,
    RUNNING,
    RUNNABLE,
    BLOCKED,
    REQUEST;

    private final String label = name().toLowerCase(Locale.ROOT);

    /** The category of a stretch of a thread's time. */
    public static Category of(Activity activity) {
        return activity.isBlocked() ? BLOCKED : activity == Activity.RUNNABLE ? RUNNABLE : RUNNING;
    }

    /** The name in lower case, as outputs write it. */
    public String label() {
        return label;
    }
}
