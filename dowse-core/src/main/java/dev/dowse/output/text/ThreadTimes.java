package dev.dowse.output.text;

import dev.dowse.event.Activity;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.profile.IdleThreads;
import dev.dowse.event.profile.Provenance;
import dev.dowse.event.profile.WaitKind;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;

/** A thread of a profile, with what the text needs to know of each of its rows. */
record ThreadTimes(ThreadProfile thread, List<Part> parts) {
    /**
     * A row of a profile.
     *
     * @param own the index of the program's own frame
     * @param isIdle whether the row is a wait for work that is not to be shown
     * @param isBackground whether the row is a wait that seldom explains anything, however long: a join, one of the
     *     JVM's own, or all that its thread has done. The program's wait for a lock never is.
     */
    record Part(
            ThreadProfile.Row row,
            Optional<Integer> own,
            Optional<WaitKind> kind,
            boolean isIdle,
            boolean isBackground) {

        List<Frame> frames() {
            return row.stack().frames();
        }

        Optional<Frame> ownFrame() {
            return own.map(frames()::get);
        }

        /** Whether the row has the time between a blocked thread's leaving the CPU and its return. */
        boolean isOfBlocking() {
            return row.cause().state().isBlocked();
        }

        /** What a wait is for, in a word. */
        String subject() {
            return kind.map(WaitKind::label)
                    .or(() -> row.cause().syscall())
                    .orElse(row.cause().state().label());
        }
    }

    static List<ThreadTimes> of(List<ThreadProfile> threads, boolean showsIdle) {
        IdentityHashMap<Stack, Optional<Integer>> ownFrames = new IdentityHashMap<>();
        return threads.stream()
                .map(thread -> new ThreadTimes(
                        thread,
                        thread.rows().stream()
                                .map(row -> part(
                                        thread,
                                        row,
                                        ownFrames.computeIfAbsent(
                                                row.stack(), stack -> Provenance.ownFrameIn(stack.frames())),
                                        showsIdle))
                                .toList()))
                .toList();
    }

    private static Part part(ThreadProfile thread, ThreadProfile.Row row, Optional<Integer> own, boolean showsIdle) {
        Optional<WaitKind> kind = WaitKind.of(row);
        boolean isStill = thread.rows().size() == 1 && row.activity().isBlocked();
        boolean isForWork = IdleThreads.waitsForWork(row);
        boolean isJvmsOwn = row.cause().state().isBlocked()
                && own.map(row.stack().frames()::get)
                        .filter(Provenance::isOfJvm)
                        .isPresent();
        return new Part(
                row,
                own,
                kind,
                isForWork && !showsIdle,
                isForWork
                        || isJvmsOwn
                        || kind.equals(Optional.of(WaitKind.JOIN))
                        || (isStill && kind.filter(WaitKind::isLock).isEmpty()));
    }

    /** The time for which the thread ran, or wanted to. */
    long busyNanos() {
        return thread.nanos(Activity.RUNNING) + thread.nanos(Activity.RUNNABLE);
    }
}
