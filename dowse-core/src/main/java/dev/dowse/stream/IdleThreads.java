package dev.dowse.stream;

import dev.dowse.event.Activity;
import dev.dowse.event.Frame;
import dev.dowse.event.ThreadProfile;
import java.util.regex.Pattern;

/** Tells the threads that a view of a profile can set aside. */
public final class IdleThreads {
    /** A thread that waits for a lock is stuck, not idle. These are the functions that take one, where they are known. */
    private static final Pattern LOCKING = Pattern.compile(
            "(?!.*cond).*(lll_lock_wait|pthread_(mutex|rwlock)_\\w*lock|[Mm]utex.*::lock|lock_contended|ObjectMonitor::[eE]nter).*");

    private static final Pattern FILE_LOCKING = Pattern.compile("flock|fcntl");

    private IdleThreads() {}

    /** Whether it never ran, and only waited for work. */
    public static boolean isIdle(ThreadProfile thread) {
        return thread.rows().stream()
                .allMatch(row -> row.activity() == Activity.SLEEPING
                        && row.inside().isEmpty()
                        && row.cause()
                                .syscall()
                                .filter(FILE_LOCKING.asMatchPredicate())
                                .isEmpty()
                        && row.stack().frames().stream().map(Frame::label).noneMatch(LOCKING.asMatchPredicate()));
    }
}
