package dev.dowse.stack;

import dev.dowse.process.Task;
import dev.dowse.sys.Descriptor;
import dev.dowse.sys.Libc;
import dev.dowse.sys.SystemException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Keeps open the files that processes have mapped as code, from as soon after as it can: a process may end, and its file
 * be replaced, before its stacks are read. Any thread may use it.
 */
public final class MappedFiles implements AutoCloseable {
    private static final int MOST_KEPT_AHEAD = 4096;

    private final Map<Mapping.Identity, Descriptor> files = new ConcurrentHashMap<>();
    private final Map<Integer, List<Mapping>> initial = new ConcurrentHashMap<>();
    private final Set<Integer> jvmsWithFramePointers = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Descriptor> temporaryFolders = new ConcurrentHashMap<>();
    private boolean closed;

    /** Notes what a running process maps. Its later changes come as records. */
    public void learn(Task process) {
        List<Mapping> mappings = Mapping.of(process);
        mappings.forEach(mapping -> keep(mapping, process.id()));
        initial.put(process.id(), mappings);
    }

    /** What was learned, the first time; otherwise what the process maps now. */
    List<Mapping> mappingsOf(int pid) {
        List<Mapping> known = initial.remove(pid);
        return known != null ? known : Mapping.of(new Task(pid));
    }

    public void keep(Mapping mapping, int pid) {
        if (mapping.isJvm()) {
            jvmsWithFramePointers.remove(pid);
            if (Jvm.preservesFramePointer(new Task(pid))) {
                jvmsWithFramePointers.add(pid);
            }
        }
        if (mapping.path().isEmpty() && temporaryFolders.size() < MOST_KEPT_AHEAD) {
            keepTemporaryFolder(pid);
        }
        if (mapping.isFile() && files.size() < MOST_KEPT_AHEAD) {
            open(mapping, List.of(pid));
        }
    }

    /** A process that compiles code may name it there, and a container's folder goes with its last process. */
    private synchronized void keepTemporaryFolder(int pid) {
        Path folder = new Task(pid).file("root/tmp");
        try {
            if (!closed
                    && !temporaryFolders.containsKey(pid)
                    && Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)
                    && !Files.isSameFile(folder, Path.of("/tmp"))) {
                temporaryFolders.put(pid, Libc.openForReading(folder));
            }
        } catch (IOException | SystemException e) {
            // The process has ended.
        }
    }

    /** Ways to a process's /tmp, the surest first. {@code pids} are as for {@link #open}. */
    Stream<Path> temporaryFolders(List<Integer> pids) {
        return Stream.concat(
                Stream.ofNullable(temporaryFolders.get(pids.getFirst())).map(Descriptor::path),
                Stream.concat(pids.stream().map(pid -> new Task(pid).file("root/tmp")), Stream.of(Path.of("/tmp"))));
    }

    /** Once all of a process's stacks have been read. */
    void ended(int pid) {
        Optional.ofNullable(temporaryFolders.remove(pid)).ifPresent(Descriptor::close);
        jvmsWithFramePointers.remove(pid);
    }

    boolean preservesFramePointer(int pid) {
        return jvmsWithFramePointers.contains(pid) || Jvm.preservesFramePointer(new Task(pid));
    }

    /** A way to open the very file that was mapped. {@code pids} are the process, then others that may share its root. */
    Optional<Path> open(Mapping mapping, List<Integer> pids) {
        Stream<String> inProcess = Stream.of("/proc/" + pids.getFirst() + "/map_files/"
                + Long.toHexString(mapping.start()) + "-" + Long.toHexString(mapping.end()));
        Stream<String> byName = Stream.concat(pids.stream().map(pid -> "/proc/" + pid + "/root"), Stream.of(""))
                .map(root -> root + mapping.path());
        for (Iterator<String> paths = Stream.concat(inProcess, byName).iterator();
                !files.containsKey(mapping.identity()) && paths.hasNext(); ) {
            tryToOpen(paths.next(), mapping.identity());
        }
        return Optional.ofNullable(files.get(mapping.identity())).map(Descriptor::path);
    }

    /** False once the file has been written to, so that what is read from it is no longer what was mapped. */
    boolean isIntact(Mapping mapping) {
        Descriptor file = files.get(mapping.identity());
        return !mapping.isFile()
                || (file != null && Mapping.Identity.of(file.path()).equals(mapping.identity()));
    }

    private void tryToOpen(String name, Mapping.Identity wanted) {
        try {
            Path path = Path.of(name);
            if (Files.isRegularFile(path) && Mapping.Identity.of(path).equals(wanted)) {
                add(Libc.openForReading(path), wanted);
            }
        } catch (SystemException | InvalidPathException e) {
            // The next way may work.
        }
    }

    private synchronized void add(Descriptor file, Mapping.Identity wanted) {
        if (closed || !Mapping.Identity.of(file.path()).equals(wanted) || files.putIfAbsent(wanted, file) != null) {
            file.close();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        files.values().forEach(Descriptor::close);
        files.clear();
        List.copyOf(temporaryFolders.keySet()).forEach(this::ended);
    }
}
