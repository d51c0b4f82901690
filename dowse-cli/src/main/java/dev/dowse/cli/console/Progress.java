package dev.dowse.cli.console;

import static java.util.Objects.requireNonNull;

import dev.dowse.launcher.Launcher;
import dev.dowse.request.Request;
import dev.dowse.wording.StartSteps;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** A line on the terminal that shows that dowse is at work. Without a terminal it does nothing. */
public final class Progress implements AutoCloseable {
    private static final int STANDARD_ERROR = 2;
    private static final int PERIOD_MILLIS = 500;
    private static final int QUIET_START_MILLIS = 800;
    private static final int BAR_WIDTH = 30;

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("dowse-progress").daemon().factory());

    /** Starts to show the line, if it is wanted; {@code text} is called on another thread. */
    public Progress(Supplier<String> text, boolean isWanted) {
        this(text, isWanted, PERIOD_MILLIS);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A line that cannot be shown is no loss.
    private Progress(Supplier<String> text, boolean isWanted, int delayMillis) {
        if (isWanted && Launcher.terminalRows(STANDARD_ERROR).isPresent() && !"dumb".equals(System.getenv("TERM"))) {
            timer.scheduleAtFixedRate(
                    () -> Messages.showStatus(text.get()), delayMillis, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    /** Runs the start of a trace, and shows its steps once dowse has taken about a second. */
    static <T> T ofStart(Supplier<T> start) {
        long began = System.nanoTime();
        AtomicReference<Supplier<String>> step = new AtomicReference<>(() -> "starting");
        Supplier<String> text = () -> requireNonNull(step.get()).get() + " ("
                + Duration.ofNanos(System.nanoTime() - began)
                        .plusMillis(PERIOD_MILLIS)
                        .toSeconds() + " s)";
        try (Progress progress = new Progress(text, true, QUIET_START_MILLIS)) {
            // The line has to go before a command is let run, which may write to the same terminal.
            return StartSteps.watch(start, next -> next.ifPresentOrElse(step::set, progress::close));
        }
    }

    /** A text such as "recording for 3 s of 10 s". {@code otherwise} says how it ends if there is no time limit. */
    public static Supplier<String> elapsed(String activity, Request request, String otherwise) {
        long began = System.nanoTime();
        String limit = request.tuning()
                .timeLimit()
                .map(time -> " of " + Math.ceilDiv(time.toMillis(), 1000) + " s")
                .orElse("; " + otherwise);
        return () ->
                activity + " for " + Duration.ofNanos(System.nanoTime() - began).toSeconds() + " s" + limit;
    }

    /** The text of a progress bar; {@code part} is from 0 to 1. */
    public static String bar(String activity, double part) {
        int filled = (int) (part * BAR_WIDTH);
        return activity + " [" + "#".repeat(filled) + " ".repeat(BAR_WIDTH - filled) + "] " + (int) (100 * part) + "%";
    }

    @Override
    public void close() {
        timer.close();
        Messages.clearStatus();
    }
}
