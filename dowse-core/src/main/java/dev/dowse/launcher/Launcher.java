package dev.dowse.launcher;

import dev.dowse.Command;
import dev.dowse.capture.Capture;
import dev.dowse.capture.WaitingCommand;
import dev.dowse.linux.sys.Child;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.DescriptorStream;
import dev.dowse.linux.sys.Epoll;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.Memory;
import dev.dowse.linux.sys.Terminals;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * What dowse's native launcher hands to the JVM that it starts. It has forked a child before the JVM could change
 * anything, and has kept back the signals that would end the JVM. Only the {@code dowse} command has a use for it.
 */
public final class Launcher {
    private static final int SIGNAL_INFO_SIZE = 128;
    private static final int SI_KERNEL = 0x80;
    private static final AtomicBoolean TAKEN = new AtomicBoolean();

    private final Path path;
    private final int child;
    private final Descriptor socket;
    private final Descriptor signals;
    private volatile @Nullable Epoll epoll;
    private volatile boolean waiting = true;

    /** {@code fromTerminal} means that the terminal sent it to the whole foreground job, and so to a command too. */
    public record Signal(int number, boolean fromTerminal) {}

    private Launcher(String[] numbers) {
        child = Integer.parseInt(numbers[0]);
        socket = new Descriptor(Integer.parseInt(numbers[1]));
        signals = new Descriptor(Integer.parseInt(numbers[2]));
        path = Path.of(numbers[3]);
    }

    /** The first foreign call takes 70 ms to link. Left to the thread that waits for signals, it holds up nothing. */
    private Epoll epoll() {
        Epoll made = epoll;
        if (made == null) {
            made = new Epoll();
            made.watch(signals.number());
            epoll = made;
        }
        return made;
    }

    /** Takes the launcher, which is present only once, and only in a JVM that it started. */
    public static Optional<Launcher> take() {
        return Optional.ofNullable(System.getProperty("dowse.launcher"))
                .filter(numbers -> !TAKEN.getAndSet(true))
                .map(numbers -> new Launcher(numbers.split(",", 4)));
    }

    /** Says that a trace is about to start, so that some of that can be done while its options are being read. */
    public void expectTrace() {
        Capture.prepare();
    }

    /** The launcher itself, by which dowse can be started again. */
    public Path path() {
        return path;
    }

    /** Writes to one of this process's descriptors, so that {@link #hasReaderLeft} can tell why a write has failed. */
    public static OutputStream streamTo(int descriptor) {
        return new DescriptorStream(new Descriptor(descriptor));
    }

    /**
     * Whether a write to such a stream, or to an {@code OutputFile}, has failed because the reader of a pipe is gone.
     */
    public static boolean hasReaderLeft(IOException e) {
        return e instanceof DescriptorStream.WriteFailure failure && failure.errno() == Errno.EPIPE;
    }

    /** The height of the terminal on a descriptor, if it is one. */
    public static OptionalInt terminalRows(int descriptor) {
        return Terminals.rows(descriptor);
    }

    /**
     * The command that ends the launcher's arguments, with the launcher's own environment, descriptors, limits and
     * signal state. {@code argv} says how many arguments that is; the command gets their original bytes.
     */
    public Command command(List<String> argv, Optional<String> user) {
        return new Command(() -> WaitingCommand.ofLauncher(new Child(child), socket, argv, true, user));
    }

    /** Like {@link #command}, for a command that is not among the launcher's arguments. */
    public Command commandOf(List<String> argv, Optional<String> user) {
        return new Command(() -> WaitingCommand.ofLauncher(new Child(child), socket, argv, false, user));
    }

    /** Ends the child, when there is no command for it. */
    public void dismiss() {
        socket.close();
        try (Child unused = new Child(child)) {
            unused.reap();
        }
    }

    /** Waits for SIGINT, SIGTERM, SIGHUP or SIGQUIT; empty once {@link #stopWaiting} has been called. One thread calls it. */
    public Optional<Signal> awaitSignal() {
        // It is made before the flag is read, so that stopWaiting either finds it or is seen.
        Epoll waits = epoll();
        while (waiting) {
            if (signals.isReadableWithin(0)) {
                ByteBuffer info = Memory.allocate(SIGNAL_INFO_SIZE);
                signals.read(info);
                return Optional.of(new Signal(info.getInt(0), info.getInt(8) == SI_KERNEL));
            }
            waits.await(-1);
        }
        return Optional.empty();
    }

    /** Call this before exiting: the JVM waits 0.3 s for a thread that is blocked in native code. */
    public void stopWaiting() {
        waiting = false;
        Optional.ofNullable(epoll).ifPresent(Epoll::wake);
    }
}
