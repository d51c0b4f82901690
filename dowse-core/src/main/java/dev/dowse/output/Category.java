package dev.dowse.output;

import dev.dowse.event.Activity;
import dev.dowse.event.stream.SpanView;
import java.util.Locale;

/** What a timeline tells its events apart by. */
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
    BLOCKED;

    private final String label = name().toLowerCase(Locale.ROOT);

    public static Category of(SpanView span) {
        return switch (span.kind()) {
            case SYSCALL -> SYSCALL;
            case CALL -> CALL;
            case PROBE -> PROBE;
            case RETURN -> RETURN;
        };
    }

    public static Category of(Activity activity) {
        return activity.isBlocked() ? BLOCKED : activity == Activity.RUNNABLE ? RUNNABLE : RUNNING;
    }

    public String label() {
        return label;
    }
}
