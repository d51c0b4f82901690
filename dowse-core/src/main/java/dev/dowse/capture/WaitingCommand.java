package dev.dowse.capture;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.abi.Abi;
import dev.dowse.linux.sys.Child;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.Memory;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.Plan;
import dev.dowse.request.RequestException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A process that waits on a socket to execute a command. If the socket closes first, it ends without doing so. */
public final class WaitingCommand implements AutoCloseable {
    private static final int SHELL_SOCKET = 9;
    private static final String SHELL_SCRIPT = "read -r _ <&9 && exec \"$@\" 9<&-";

    private final Child child;
    private final Descriptor socket;
    private final Path program;
    private boolean released;
    private int status = -1;

    /** The command could not be executed. */
    public static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final int errno;

        Failure(String name, int errno) {
            super(
                    errno == Errno.ENOENT && !name.contains("/")
                            ? "there is no command '" + name + "' on the PATH; check the name, or give its path"
                            : "cannot run " + name + ": " + Errno.describe(errno));
            this.errno = errno;
        }

        public int errno() {
            return errno;
        }
    }

    private WaitingCommand(Child child, Descriptor socket, Path program) {
        this.child = child;
        this.socket = socket;
        this.program = program;
    }

    /**
     * Tells the native launcher's child its command; launcher.c has the protocol. A command that {@code endsArguments}
     * is taken from there, with the bytes that it was given in.
     */
    public static WaitingCommand ofLauncher(
            Child child, Descriptor socket, List<String> argv, boolean endsArguments, Optional<String> user) {
        String words = endsArguments ? "" : String.join("\0", argv) + "\0";
        socket.send((argv.size() + " " + user.orElse("") + "\0" + words).getBytes(UTF_8));
        ByteBuffer reply = Memory.allocate(Integer.BYTES + Abi.MAX_PATH);
        if (socket.read(reply) == 0) {
            throw new SystemException("the command's process was ended before it could start");
        }
        int errno = reply.getInt(0);
        if (errno == -Errno.ENOENT) {
            throw new RequestException("there is no user '" + user.orElseThrow() + "'; give a name or a number");
        }
        if (errno < 0) {
            throw new SystemException("only root can run a command as " + user.orElseThrow(), -errno);
        }
        if (errno > 0) {
            throw new Failure(argv.getFirst(), errno);
        }
        return new WaitingCommand(child, socket, Path.of(Memory.stringIn(reply, Integer.BYTES)));
    }

    /** Makes the command wait in a shell, for a JVM that the launcher did not start. */
    public static WaitingCommand ofShell(List<String> argv) {
        String name = argv.getFirst();
        Stream<String> folders = Arrays.stream(
                System.getenv().getOrDefault("PATH", "/usr/bin:/bin").split(":", -1));
        Path program = (name.contains("/") ? Stream.of(Path.of(name)) : folders.map(folder -> Path.of(folder, name)))
                .filter(path -> Files.isRegularFile(path) && Files.isExecutable(path))
                .findFirst()
                .orElseThrow(() -> new Failure(
                        name, name.contains("/") && Files.exists(Path.of(name)) ? Errno.EACCES : Errno.ENOENT));
        List<String> shell = new ArrayList<>(List.of("/bin/sh", "-c", SHELL_SCRIPT, "sh"));
        shell.addAll(argv);
        Child.Spawned spawned = Child.spawn(shell, SHELL_SOCKET);
        return new WaitingCommand(spawned.child(), spawned.socket(), program);
    }

    public Plan.Launch launch() {
        return new Plan.Launch(child.pid(), program);
    }

    public Child child() {
        return child;
    }

    /** Lets the command run, and returns once it does. */
    public void release() {
        if (released) {
            throw new IllegalStateException("a command can be launched only once");
        }
        released = true;
        try (socket) {
            if (child.endsWithin(0)) {
                return;
            }
            socket.send(new byte[] {'\n'});
            ByteBuffer errno = Memory.ofInt(0);
            if (socket.read(errno) > 0) {
                throw new Failure(program.toString(), errno.getInt(0));
            }
        }
    }

    public synchronized int waitFor() {
        if (status < 0) {
            status = child.reap();
        }
        return status;
    }

    /** Ends the process if it is still waiting. A command that is running goes on. */
    @Override
    public void close() {
        socket.close();
        try (child) {
            if (status < 0 && (!released || child.endsWithin(0))) {
                waitFor();
            }
        }
    }
}
