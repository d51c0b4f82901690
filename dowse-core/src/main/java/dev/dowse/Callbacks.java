package dev.dowse;

import dev.dowse.event.Event;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Stands between a tracer and its user's callback: reports one that stalls, and makes no call once the tracer is
 * closed.
 */
final class Callbacks {
    private static final int STALL_SECONDS = 5;
    private static final int FRAMES_SHOWN = 10;

    /** Unwinds the thread that decodes. */
    static final class Dismissed extends RuntimeException {
        private static final long serialVersionUID = 1;

        private Dismissed() {
            super(null, null, false, false);
        }
    }

    private final Consumer<String> warnings;

    /** The thread that is in the callback. */
    private @Nullable Thread calling;

    private long calls;
    private boolean isDecoding;
    private boolean isDismissed;

    Callbacks(Consumer<String> warnings) {
        this.warnings = warnings;
    }

    /** Wraps a callback so that its stalls are reported. Close the result when no more events can come. */
    synchronized Watched watch(Consumer<? super Event> callback) {
        isDecoding = true;
        return new Watched(callback);
    }

    /** Returns once nothing is being decoded, so that what decoding reads can be freed. {@code stop} ends the trace. */
    void dismiss(Runnable stop) {
        synchronized (this) {
            isDismissed = true;
        }
        stop.run();
        awaitDecoder();
    }

    /**
     * Waits until the decoder has ended or is in the callback. An interrupt does not cut the wait short, and is kept.
     */
    private synchronized void awaitDecoder() {
        boolean interrupted = false;
        while (isDecoding && calling == null) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void enter() {
        requireWanted();
        calling = Thread.currentThread();
        calls++;
    }

    private synchronized void leave() {
        calling = null;
        requireWanted();
    }

    private void requireWanted() {
        if (isDismissed) {
            throw new Dismissed();
        }
    }

    private record Progress(long calls, @Nullable Thread calling) {}

    private synchronized Progress progress() {
        return new Progress(calls, calling);
    }

    /** A callback, and the thread that looks out for its stalls. */
    final class Watched implements Consumer<Event>, AutoCloseable {
        private final Consumer<? super Event> callback;
        private final Thread watch;

        private Watched(Consumer<? super Event> callback) {
            this.callback = callback;
            this.watch = Thread.ofPlatform().name("dowse-watch").daemon().start(Callbacks.this::reportStalls);
        }

        @Override
        public void accept(Event event) {
            enter();
            callback.accept(event);
            leave();
        }

        @Override
        public void close() {
            watch.interrupt();
            synchronized (Callbacks.this) {
                isDecoding = false;
                calling = null;
                Callbacks.this.notifyAll();
            }
        }
    }

    private void reportStalls() {
        Progress before = progress();
        int seconds = 0;
        try {
            while (true) {
                Thread.sleep(Duration.ofSeconds(1));
                Progress now = progress();
                seconds = now.equals(before) ? seconds + 1 : 0;
                Thread stalled = now.calling();
                if (stalled != null && seconds == STALL_SECONDS) {
                    report(stalled);
                }
                before = now;
            }
        } catch (InterruptedException e) {
            // The trace has ended.
        }
    }

    private void report(Thread stalled) {
        String frames = Arrays.stream(stalled.getStackTrace())
                .limit(FRAMES_SHOWN)
                .map(StackTraceElement::toString)
                .collect(Collectors.joining(" < "));
        warnings.accept("handling one event has taken over " + STALL_SECONDS + " s; the target runs on, and the"
                + " events that do not fit in the buffers are counted as lost. It is at " + frames);
    }
}
