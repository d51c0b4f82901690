package dev.dowse.cli;

import dev.dowse.Launcher;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** A line on the terminal that shows that dowse is at work. Without a terminal it does nothing. */
final class Progress implements AutoCloseable {
    private static final int STANDARD_ERROR = 2;
    private static final int PERIOD_MILLIS = 500;

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("dowse-progress").daemon().factory());

    /** The text is asked for on another thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // A line that cannot be shown is no loss.
    Progress(Supplier<String> text, boolean isWanted) {
        if (isWanted && Launcher.terminalRows(STANDARD_ERROR).isPresent() && !"dumb".equals(System.getenv("TERM"))) {
            timer.scheduleAtFixedRate(
                    () -> Messages.showStatus(text.get()), PERIOD_MILLIS, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    @Override
    public void close() {
        timer.close();
        Messages.clearStatus();
    }
}
