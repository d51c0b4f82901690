package dev.dowse;

import dev.dowse.capture.WaitingCommand;
import dev.dowse.request.RequestException;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** A child process that waits to execute a command until {@link Tracer#launch} has its probes in place. */
public final class Command implements AutoCloseable {
    private final WaitingCommand waiting;

    /**
     * Makes a command for the {@code dowse} command's launcher, which alone can supply the argument. Others use
     * {@link #of}.
     */
    @SuppressWarnings("exports")
    public Command(Supplier<WaitingCommand> start) {
        this.waiting = TraceException.guard(start);
    }

    /**
     * A command with this JVM's standard streams.
     *
     * <p>It waits in {@code /bin/sh}, which can change variables such as {@code PWD}, and it inherits the JVM's limits,
     * signal state and open descriptors.
     */
    public static Command of(List<String> argv) {
        if (argv.isEmpty()) {
            throw new RequestException("the command is empty; name a program");
        }
        return new Command(() -> WaitingCommand.ofShell(argv));
    }

    /** Like {@link #of(List)}, with the arguments given one by one. */
    public static Command of(String... argv) {
        return of(List.of(argv));
    }

    WaitingCommand waiting() {
        return waiting;
    }

    /** Lets the command run. If it cannot be executed, this ends what was started for it, and throws. */
    void release(Runnable ending) {
        try {
            TraceException.run(waiting::release);
        } catch (RuntimeException e) {
            ending.run();
            throw e;
        }
    }

    /** The process's id, which is known before the command runs. */
    public int pid() {
        return waiting.child().pid();
    }

    /** Waits for the command to end; returns its exit code, or 128 plus the signal that killed it. */
    public int waitFor() {
        return TraceException.guard(waiting::waitFor);
    }

    /** Whether the command has ended, after waiting this long at most. */
    public boolean endsWithin(Duration time) {
        return TraceException.guard(
                () -> waiting.child().endsWithin(Math.clamp(time.toMillis(), 0, Integer.MAX_VALUE)));
    }

    /** Sends the command a signal. Does nothing if the command has ended. */
    public void signal(int number) {
        TraceException.run(() -> waiting.child().signal(number));
    }

    /** A command that was never launched ends without running. A command that is running goes on. */
    @Override
    public void close() {
        waiting.close();
    }
}
