package dev.dowse.decode.stack;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.FileSnapshot;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.PrivateMounts;
import dev.dowse.linux.sys.SystemException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Reads the files that processes map. None stays open, since that would keep its space in use and its mount busy. Any
 * thread may use it.
 */
final class FileSnapshots implements AutoCloseable {
    /** The memory allowed for files that no stack has needed yet, and again for those that no process maps any more. */
    static final long SPARE_BYTES = Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 4);

    private static final int MOST_INSTALLED = 1024;
    private static final Path SELF = Path.of("/proc/self");

    /** A path that may lead to a file, and the folder in /proc of a process that has it. */
    private record Way(String name, Path process) {}

    final ImageLayers images = new ImageLayers();

    private final long began = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis());

    /** For each file that has been read, the time of the last record that mapped it. */
    private final Map<Mapping.File, Long> lastMapped = new HashMap<>();

    private final SequencedMap<Mapping.File, FileSnapshot> ahead = new LinkedHashMap<>();
    private final Set<Mapping.File> installed = ConcurrentHashMap.newKeySet();
    private long bytesAhead;
    private boolean closed;

    /**
     * Reads a file before any stack needs it. Holds the lock meanwhile, so that whoever wants the file waits for it,
     * and does not find it gone.
     */
    synchronized void takeAhead(Mapping mapping, int pid, long time) {
        Mapping.File file = mapping.file();
        if (closed || lastMapped.computeIfPresent(file, (_, _) -> time) != null || isInstalled(mapping)) {
            return;
        }
        images.note(new Task(pid));
        try {
            read(mapping, List.of(pid), SPARE_BYTES).ifPresent(snapshot -> {
                ahead.put(file, snapshot);
                bytesAhead += snapshot.size();
                lastMapped.put(file, time);
            });
        } catch (BinaryException | SystemException e) {
            // If a stack needs the file, the same error comes up again then.
            lastMapped.put(file, time);
        }
        // The oldest file likely belongs to a process that stays, from which it can be read when it is needed.
        while (bytesAhead > SPARE_BYTES) {
            forget(ahead.firstEntry().getKey(), Long.MAX_VALUE);
        }
    }

    /**
     * Whether a file is of this machine's packages. Such files are the largest, and can be found by name after their
     * process has ended.
     */
    private boolean isInstalled(Mapping mapping) {
        if (installed.size() >= MOST_INSTALLED) {
            installed.clear();
        }
        return installed.contains(mapping.file()) || (isInPlace(mapping) && installed.add(mapping.file()));
    }

    private boolean isInPlace(Mapping mapping) {
        try {
            return (mapping.path().startsWith("/usr/") || mapping.path().startsWith("/lib"))
                    && mapping.identity().modifiedNanos() < began
                    && isMapped(mapping, Path.of(mapping.path()));
        } catch (InvalidPathException e) {
            return false;
        }
    }

    /** Whether a file is known to need no snapshot. This never waits for another thread. */
    boolean staysInPlace(Mapping.File file) {
        return installed.contains(file);
    }

    synchronized boolean isAhead(Mapping.File file) {
        return ahead.containsKey(file);
    }

    /**
     * A snapshot of a mapping's file, which the caller must close. {@code pids} are the process, then others that may
     * share its root.
     */
    Optional<FileSnapshot> take(Mapping mapping, List<Integer> pids) {
        Optional<FileSnapshot> taken = removeAhead(mapping.file()).or(() -> read(mapping, pids, Long.MAX_VALUE));
        if (taken.isPresent()) {
            synchronized (this) {
                lastMapped.putIfAbsent(mapping.file(), 0L);
            }
        }
        return taken;
    }

    private synchronized Optional<FileSnapshot> removeAhead(Mapping.File file) {
        Optional<FileSnapshot> found = Optional.ofNullable(ahead.remove(file));
        bytesAhead -= found.map(FileSnapshot::size).orElse(0L);
        return found;
    }

    /**
     * Forgets a file, unless a record after {@code time} maps it again: the file was not read anew for that record, and
     * may be gone by now. Returns whether it was forgotten.
     */
    synchronized boolean forget(Mapping.File file, long time) {
        if (lastMapped.getOrDefault(file, 0L) > time) {
            return false;
        }
        lastMapped.remove(file);
        removeAhead(file).ifPresent(FileSnapshot::close);
        return true;
    }

    private Optional<FileSnapshot> read(Mapping mapping, List<Integer> pids, long most) {
        return open(mapping, pids)
                .or(() -> images.having(mapping).stream()
                        .flatMap(layer -> open(new Way(layer + mapping.path(), SELF), mapping).stream())
                        .findFirst())
                .flatMap(opened -> FileSnapshot.take(opened, mapping.path(), most, path -> isMapped(mapping, path)));
    }

    /** Opens a mapping's file for a short read, and for the caller to close. {@code pids} are as for {@link #take}. */
    static Optional<ElfFile> openElf(Mapping mapping, List<Integer> pids) {
        return open(mapping, pids).map(opened -> {
            try (Descriptor file = opened.file()) {
                return ElfFile.open(file.path(), mapping.path());
            }
        });
    }

    /** Opens the very file that a mapping is of, for the caller to close. */
    private static Optional<PrivateMounts.Opened> open(Mapping mapping, List<Integer> pids) {
        Path own = Path.of("/proc/" + pids.getFirst());
        String area = "/map_files/" + Long.toHexString(mapping.start()) + "-" + Long.toHexString(mapping.end());
        Stream<Way> byName = pids.stream()
                .map(pid -> Path.of("/proc/" + pid))
                .map(process -> new Way(process + "/root" + mapping.path(), process));
        return Stream.of(Stream.of(new Way(own + area, own)), byName, Stream.of(new Way(mapping.path(), SELF)))
                .flatMap(ways -> ways)
                .flatMap(way -> open(way, mapping).stream())
                .findFirst();
    }

    private static Optional<PrivateMounts.Opened> open(Way way, Mapping mapping) {
        try {
            Optional<PrivateMounts.Opened> opened = PrivateMounts.tryToOpen(Path.of(way.name()), way.process());
            if (opened.isEmpty() || isMapped(mapping, opened.get().file().path())) {
                return opened;
            }
            opened.get().file().close();
        } catch (InvalidPathException e) {
            // The next way may work.
        }
        return Optional.empty();
    }

    private static boolean isMapped(Mapping mapping, Path file) {
        return Mapping.Identity.of(file).equals(mapping.identity());
    }

    @Override
    public synchronized void close() {
        closed = true;
        ahead.values().forEach(FileSnapshot::close);
        ahead.clear();
    }
}
