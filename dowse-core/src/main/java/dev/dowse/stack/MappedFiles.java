package dev.dowse.stack;

import dev.dowse.process.Task;
import dev.dowse.sys.Descriptor;
import dev.dowse.sys.FileStatus;
import dev.dowse.sys.TargetFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Keeps open the files that processes have mapped as code, from as soon after as it can: a process may end, and its file
 * be replaced, before its stacks are read. Any thread may use it.
 */
public final class MappedFiles implements AutoCloseable {
    private static final int MOST_KEPT_AHEAD = 4096;
    private static final Path TEMPORARY = Path.of("/tmp");

    private final Map<Mapping.Identity, Descriptor> files = new ConcurrentHashMap<>();
    private final Map<Integer, List<Mapping>> initial = new ConcurrentHashMap<>();
    private final Set<Integer> jvmsWithFramePointers = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Descriptor> temporaryFolders = new ConcurrentHashMap<>();
    private final Map<Integer, Integer> users = new ConcurrentHashMap<>();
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

    void forgetLearned() {
        initial.clear();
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
            // Each time, since a server often gives up root after it has begun.
            new Task(pid).user().ifPresent(user -> users.put(pid, user));
        }
        if (mapping.isFile() && files.size() < MOST_KEPT_AHEAD) {
            open(mapping, List.of(pid));
        }
    }

    /** A process that compiles code may name it there, and a container's folder goes with its last process. */
    private synchronized void keepTemporaryFolder(int pid) {
        if (closed || temporaryFolders.containsKey(pid)) {
            return;
        }
        temporaryFolderOf(new Task(pid)).ifPresent(folder -> {
            if (isOwnTemporaryFolder(folder)) {
                folder.close();
            } else {
                temporaryFolders.put(pid, folder);
            }
        });
    }

    private static boolean isOwnTemporaryFolder(Descriptor folder) {
        try {
            return Files.isSameFile(folder.path(), TEMPORARY);
        } catch (IOException e) {
            return false;
        }
    }

    static Optional<Descriptor> temporaryFolderOf(Task process) {
        return TargetFiles.find(process.liveThread().orElse(process).file("root/tmp"), FileStatus::isFolder);
    }

    /** A process's /tmp, by the surest way that is left, for the caller to close. {@code pids} are as for {@link #open}. */
    synchronized Optional<Descriptor> temporaryFolder(List<Integer> pids) {
        return Optional.ofNullable(temporaryFolders.get(pids.getFirst()))
                .flatMap(kept -> TargetFiles.find(kept.path(), FileStatus::isFolder))
                .or(() -> pids.stream()
                        .flatMap(pid -> temporaryFolderOf(new Task(pid)).stream())
                        .findFirst())
                .or(() -> TargetFiles.find(TEMPORARY, FileStatus::isFolder));
    }

    /** The user of a process that compiles code, if it was still there to ask. */
    OptionalInt userOf(int pid) {
        Integer user = users.get(pid);
        return user != null ? OptionalInt.of(user) : new Task(pid).user();
    }

    /** Once all of a process's stacks have been read. */
    synchronized void ended(int pid) {
        Optional.ofNullable(temporaryFolders.remove(pid)).ifPresent(Descriptor::close);
        users.remove(pid);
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
        return !mapping.isFile() || (file != null && mapping.identity().isStillThatOf(file.path()));
    }

    private void tryToOpen(String name, Mapping.Identity wanted) {
        try {
            TargetFiles.tryToOpen(Path.of(name)).ifPresent(file -> add(file, wanted));
        } catch (InvalidPathException e) {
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
