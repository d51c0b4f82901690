package dev.dowse.decode.stack;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.FileStatus;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.linux.sys.TargetFiles;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Asks HotSpot to write the names of its compiled methods, by the protocol that jcmd uses. */
final class Jvm {
    private static final String FLAG = "PreserveFramePointer";
    private static final int SIGQUIT = 3;
    private static final int PATIENCE_MILLIS = 3000;

    /** Writing the names stops the JVM's compilers for a moment. */
    private static final long LEAST_NANOS_BETWEEN = 1_000_000_000;

    private final boolean asks;
    private final Consumer<String> notices;
    private final Map<Integer, Long> lastAsked = new HashMap<>();
    private final Set<Integer> refused = new HashSet<>();

    Jvm(boolean asks, Consumer<String> notices) {
        this.asks = asks;
        this.notices = notices;
    }

    /** Whether a JVM keeps frame pointers, as far as its arguments and environment say. */
    static boolean preservesFramePointer(Task process) {
        Map<String, String> environment = process.environment();
        String options = environment.getOrDefault("JAVA_TOOL_OPTIONS", "") + " "
                + environment.getOrDefault("JDK_JAVA_OPTIONS", "") + " " + process.text("cmdline") + " "
                + environment.getOrDefault("_JAVA_OPTIONS", "");
        return options.lastIndexOf("-XX:+" + FLAG) > options.lastIndexOf("-XX:-" + FLAG);
    }

    /** Before an address in a JVM is named, asks the JVM for its names, or tells the user what is missing. */
    void prepareNames(AddressSpace space, long address, boolean hasFrames) {
        if (!hasFrames) {
            notices.accept("stacks in process " + space.pid() + " stop at its Java code; start that JVM with -XX:+"
                    + FLAG + ", and give " + Setting.ASK_JVMS);
        } else if (!asks && space.jit.at(address).isEmpty()) {
            notices.accept("the Java frames of process " + space.pid() + " have no names; give " + Setting.ASK_JVMS
                    + " to ask it for them");
        } else if (asks && space.jit.at(address).isEmpty()) {
            ask(space);
        }
    }

    /** Asks a JVM for its names again, if it was asked before, since its compilers reuse addresses. */
    void refreshNames(AddressSpace space) {
        if (lastAsked.containsKey(space.pid())) {
            ask(space);
        }
    }

    /** Forgets a process, since its id may be reused. */
    void forget(int pid) {
        lastAsked.remove(pid);
        refused.remove(pid);
    }

    private void ask(AddressSpace space) {
        Task process = new Task(space.pid());
        long last = lastAsked.getOrDefault(process.id(), System.nanoTime() - LEAST_NANOS_BETWEEN);
        if (System.nanoTime() - last < LEAST_NANOS_BETWEEN || refused.contains(process.id())) {
            return;
        }
        try (Descriptor folder =
                        MappedFiles.temporaryFolderOf(process).orElseThrow(() -> new IOException("it has no /tmp"));
                Descriptor socket = listener(process, folder, space.jit.innerPid())) {
            command(socket.path(), "Compiler.perfmap");
            space.jit.reload();
        } catch (IOException | SystemException e) {
            refused.add(process.id());
            notices.accept(
                    process.liveThread().isEmpty()
                            ? "process " + process.id()
                                    + " ended before it could name all its Java frames; start it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
                            : "cannot ask the JVM in process " + process.id() + " for its names: " + e.getMessage()
                                    + "; run 'jcmd " + process.id() + " Compiler.perfmap'");
        }
        lastAsked.put(process.id(), System.nanoTime());
    }

    /** Finds the JVM's attach socket. A JVM starts to listen when it gets SIGQUIT and finds a certain file. */
    private static Descriptor listener(Task process, Descriptor folder, int innerPid) throws IOException {
        Supplier<Optional<Descriptor>> look =
                () -> TargetFiles.find(folder, ".java_pid" + innerPid, FileStatus::isSocket);
        Optional<Descriptor> socket = look.get();
        if (socket.isPresent()) {
            return socket.get();
        }
        // The records can be far behind, and to another program SIGQUIT usually means that it should end.
        if (Mapping.of(process).stream().noneMatch(Mapping::isJvm)) {
            throw new IOException("it is no JVM any more");
        }
        long caught = Long.parseUnsignedLong(process.field("status", "SigCgt").orElse("0"), 16);
        if ((caught >> (SIGQUIT - 1) & 1) == 0 || process.text("cmdline").contains("+DisableAttachMechanism")) {
            throw new IOException("it does not take attach requests");
        }
        Path request = Files.createFile(folder.path().resolve(".attach_pid" + innerPid));
        try {
            Libc.signal(process.id(), SIGQUIT);
            for (int waited = 0; socket.isEmpty(); waited += 5) {
                if (waited >= PATIENCE_MILLIS || process.liveThread().isEmpty()) {
                    throw new IOException("it did not start to listen");
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
                socket = look.get();
            }
            return socket.get();
        } finally {
            Files.deleteIfExists(request);
        }
    }

    private static void command(Path socket, String command) throws IOException {
        try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
                Selector selector = Selector.open()) {
            // On a Unix socket this succeeds or fails at once.
            channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            channel.connect(UnixDomainSocketAddress.of(socket));
            // The protocol's version, an operation, and its three arguments.
            channel.write(UTF_8.encode(String.join("\0", "1", "jcmd", command, "", "", "")));
            ByteBuffer reply = ByteBuffer.allocate(1);
            if (selector.select(PATIENCE_MILLIS) == 0 || channel.read(reply) < 1 || reply.get(0) != '0') {
                throw new IOException("it did not carry out " + command);
            }
        }
    }
}
