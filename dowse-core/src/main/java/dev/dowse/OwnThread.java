package dev.dowse;

import dev.dowse.event.Totals;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/** Takes a trace's events on a daemon thread whose name keeps it out of every trace of this JVM. */
final class OwnThread {
    interface Work {
        Totals run() throws IOException, InterruptedException;
    }

    private final CompletableFuture<Totals> result = new CompletableFuture<>();
    private final Thread thread;

    private OwnThread(Work work, Consumer<Throwable> failures) {
        thread = Thread.ofPlatform().name("dowse-events").daemon().start(() -> {
            try {
                result.complete(work.run());
            } catch (Throwable e) {
                failures.accept(e);
                result.completeExceptionally(e);
            }
        });
    }

    /** Starts the work on its own thread. A failure is also logged, since nobody may ever ask for the result. */
    static CompletableFuture<Totals> start(Work work) {
        return new OwnThread(
                        work,
                        failure -> System.getLogger("dev.dowse")
                                .log(
                                        System.Logger.Level.ERROR,
                                        "tracing has stopped, because taking an event failed",
                                        failure))
                .result;
    }

    /**
     * Runs the work and waits, as if it ran on this thread: an interrupt is passed on to it, and what it throws is
     * thrown here.
     */
    static Totals call(Work work) throws IOException, InterruptedException {
        OwnThread own = new OwnThread(work, _ -> {});
        try {
            own.thread.join();
        } catch (InterruptedException e) {
            own.thread.interrupt();
            own.result.exceptionally(_ -> new Totals(0, 0, 0)).join();
            throw e;
        }
        if (!own.result.isCompletedExceptionally()) {
            return own.result.resultNow();
        }
        switch (own.result.exceptionNow()) {
            case IOException e -> throw e;
            case InterruptedException e -> throw e;
            case RuntimeException e -> throw e;
            case Error e -> throw e;
            case Throwable e -> throw new CompletionException(e);
        }
    }
}
