package dev.dowse.cli.console;

import dev.dowse.Command;
import dev.dowse.launcher.Launcher;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What Ctrl-C, SIGTERM and their like do. They end the trace in good order. They also reach the command, as they would
 * if dowse were not between it and the sender.
 */
public final class Interruptions {
    /** How long to wait after a signal, so that a command that the signal ends is seen to end. */
    private static final Duration GRACE = Duration.ofMillis(250);

    private static final Duration FOR_A_START = Duration.ofSeconds(2);

    private final Lock beginning = new ReentrantLock();
    private volatile @Nullable Runnable stopping;
    private volatile @Nullable Command command;
    private @Nullable Runnable ending;
    private int received;

    private Interruptions() {}

    public static Interruptions watch(Launcher launcher) {
        Interruptions interruptions = new Interruptions();
        Thread.ofPlatform()
                .name("dowse-signals")
                .daemon()
                .start(() -> Stream.generate(launcher::awaitSignal)
                        .takeWhile(Optional::isPresent)
                        .forEach(signal -> interruptions.handle(signal.orElseThrow())));
        return interruptions;
    }

    /** Runs the start of a trace or a script; a signal that comes meanwhile takes effect after it, if that is soon. */
    public <T> T starting(Supplier<T> start, Consumer<T> stop, @Nullable Command launched) {
        beginning.lock();
        try {
            command = launched;
            T started = Progress.ofStart(start);
            stopping = () -> stop.accept(started);
            return started;
        } finally {
            beginning.unlock();
        }
    }

    private void awaitStart() {
        try {
            if (beginning.tryLock(FOR_A_START.toMillis(), TimeUnit.MILLISECONDS)) {
                beginning.unlock();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** For a process that holds more than one trace: the first signal runs the action, on a thread of its own. */
    public synchronized void endWith(Runnable action) {
        ending = action;
    }

    public synchronized boolean haveCome() {
        return received > 0;
    }

    private synchronized void handle(Launcher.Signal signal) {
        if (ending != null) {
            Thread.ofPlatform().name("dowse-ending").start(ending);
            ending = null;
            return;
        }
        awaitStart();
        // Before the start there is nothing to finish. A repeated signal means that finishing takes too long, as behind
        // a stalled pipe. The kernel detaches everything.
        if (stopping == null || (++received > 2 && (command == null || command.endsWithin(Duration.ZERO)))) {
            Runtime.getRuntime().halt(128 + signal.number());
            return;
        }
        if (command != null) {
            if (!signal.fromTerminal()) {
                command.signal(signal.number());
            }
            command.endsWithin(GRACE);
        }
        stopping.run();
    }
}
