package dev.dowse.linux.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.SystemException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kernel's list of tracepoints. Where it is not mounted, this holds a mount that is in no folder. */
public final class Tracefs implements AutoCloseable {
    private static final Path USUAL = Path.of("/sys/kernel/tracing/events");

    /** ftrace's own records, which take no BPF program. */
    private static final String INTERNAL = "ftrace";

    private final @Nullable Descriptor mount;
    private final Path events;

    public Tracefs() {
        this.mount = Files.isReadable(USUAL) ? null : mount();
        this.events = mount == null ? USUAL : mount.path().resolve("events");
    }

    private static Descriptor mount() {
        try {
            return Libc.mountUnattached("tracefs");
        } catch (SystemException e) {
            throw new SystemException(
                    e.errno() == Errno.EPERM
                            ? "tracepoints are listed in tracefs, which only root can mount and read; run it with sudo"
                            : "tracepoints are listed in tracefs: " + e.getMessage()
                                    + "; use a kernel with CONFIG_EVENT_TRACING",
                    e);
        }
    }

    public List<String> subsystems() {
        return folders(events).stream().filter(name -> !name.equals(INTERNAL)).toList();
    }

    public List<String> names(String subsystem) {
        return folders(events.resolve(subsystem));
    }

    private static List<String> folders(Path parent) {
        try (Stream<Path> entries = Files.list(parent)) {
            return entries.filter(Files::isDirectory)
                    .map(entry -> entry.getFileName().toString())
                    .sorted()
                    .toList();
        } catch (IOException | UncheckedIOException e) {
            throw new SystemException("cannot list the tracepoints in " + parent + "; run it with sudo", e);
        }
    }

    /** The number by which perf events know a tracepoint. */
    public long id(String subsystem, String name) {
        try {
            return Long.parseLong(
                    Files.readAllLines(events.resolve(subsystem, name, "id")).getFirst());
        } catch (IOException e) {
            throw new SystemException("cannot read the id of " + subsystem + ":" + name + "; run it with sudo", e);
        }
    }

    /** The text of a tracepoint's format file, which declares its fields. */
    public String format(String subsystem, String name) {
        try (InputStream format = Files.newInputStream(events.resolve(subsystem, name, "format"))) {
            return new String(format.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new SystemException("cannot read the format of " + subsystem + ":" + name + "; run it with sudo", e);
        }
    }

    @Override
    public void close() {
        if (mount != null) {
            mount.close();
        }
    }
}
