package dev.dowse.decode.stack;

import dev.dowse.binary.elf.Extent;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.FileStatus;
import dev.dowse.linux.sys.TargetFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;

/**
 * Keeps what the stacks of a process will need from outside it, from as soon after it has mapped code as it can: it may
 * end, and its files go, before its stacks are read. Any thread may use it.
 */
public final class MappedFiles implements AutoCloseable {
    /** The most /tmp folders to keep open; each takes a descriptor. */
    private static final int MOST_FOLDERS = 256;

    private static final Path TEMPORARY = Path.of("/tmp");

    final FileSnapshots snapshots = new FileSnapshots();

    private final Runtimes runtimes = new Runtimes();

    private final Map<Integer, List<Mapping>> initial = new ConcurrentHashMap<>();
    private final Map<Integer, Queue<Extent>> coming = new ConcurrentHashMap<>();
    private final Set<Integer> ending = ConcurrentHashMap.newKeySet();
    private final Set<Integer> jvmsWithFramePointers = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Descriptor> temporaryFolders = new ConcurrentHashMap<>();
    private boolean closed;

    /** Notes what a running process maps, and gives that. Its later changes come as records. */
    public List<Mapping> learn(Task process) {
        List<Mapping> mappings = Mapping.of(process);
        mappings.forEach(mapping -> keep(mapping, process.id(), 0, Runnable::run));
        initial.put(process.id(), mappings);
        return mappings;
    }

    /** Readies the stacks of a process that has been running, which may have a runtime already. */
    public void join(Task process) {
        List<Mapping> mappings = learn(process);
        runtimes.look(process.id(), mappings);
        if (mappings.stream().anyMatch(Mapping::isJvm)) {
            ClassArchives.touch(process);
        }
    }

    /** Looks for a runtime in a running process that may come into scope, if one of its files has a name of that kind. */
    public void learnRuntime(Task process) {
        if (process.code().stream().anyMatch(code -> Runtimes.mayBeIn(code.path()))) {
            runtimes.look(process.id(), Mapping.of(process));
        }
    }

    /** Notes the containers that a process sees, which a runtime does before it starts one that may live only for a moment. */
    public void noteContainers(Task process) {
        snapshots.images.note(process);
    }

    public Runtimes runtimes() {
        return runtimes;
    }

    /** Notes that a record that changes these addresses is on its way to the decoder. */
    public void announce(int pid, long start, long end) {
        coming.compute(pid, (_, changes) -> {
            Queue<Extent> all = changes == null ? new ConcurrentLinkedQueue<>() : changes;
            all.add(new Extent(start, end));
            return all;
        });
    }

    /** Notes that the record of a process's end is on its way. Until that is read, the process has its mappings. */
    public void announceEnd(int pid) {
        announce(pid, 0, 0);
        ending.add(pid);
    }

    boolean isEnding(Integer pid) {
        return ending.contains(pid);
    }

    /** Notes that the decoder has come to the process's next announced record. */
    void reached(int pid) {
        coming.computeIfPresent(pid, (_, changes) -> changes.poll() == null || changes.isEmpty() ? null : changes);
    }

    /**
     * A process's mappings: the first time, those that {@link #learn} noted; otherwise what the process maps now, less
     * what later records will bring.
     */
    List<Mapping> mappingsOf(int pid) {
        List<Mapping> known = initial.remove(pid);
        if (known != null) {
            return known;
        }
        List<Mapping> present = Mapping.of(new Task(pid));
        List<Extent> later = List.copyOf(coming.getOrDefault(pid, new ArrayDeque<>()));
        return present.stream()
                .filter(mapping -> later.stream()
                        .noneMatch(change -> change.start() < mapping.end() && mapping.start() < change.end()))
                .toList();
    }

    void forgetLearned() {
        initial.clear();
    }

    /**
     * Keeps what stacks in a mapping will need. All that can take long runs on {@code opener}, so this waits for no other
     * thread. {@code time} is that of the mapping's record.
     */
    public void keep(Mapping mapping, int pid, long time, Executor opener) {
        if (mapping.isJvm()) {
            opener.execute(() -> noteFramePointers(pid));
        }
        if (mapping.path().isEmpty()) {
            opener.execute(() -> keepTemporaryFolder(pid));
        }
        if (mapping.isFile() && !snapshots.staysInPlace(mapping.file())) {
            opener.execute(() -> snapshots.takeAhead(mapping, pid, time));
        }
    }

    private void noteFramePointers(int pid) {
        jvmsWithFramePointers.remove(pid);
        if (Jvm.preservesFramePointer(new Task(pid))) {
            jvmsWithFramePointers.add(pid);
        }
    }

    /**
     * Holds a process's /tmp open: a JIT compiler may write its names there, and a container's folder goes with its
     * last process.
     */
    private synchronized void keepTemporaryFolder(int pid) {
        if (closed || temporaryFolders.containsKey(pid) || temporaryFolders.size() >= MOST_FOLDERS) {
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

    /** A process's /tmp, by the surest way that is left, for the caller to close. {@code pids} are its lineage. */
    synchronized Optional<Descriptor> temporaryFolder(List<Integer> pids) {
        return Optional.ofNullable(temporaryFolders.get(pids.getFirst()))
                .flatMap(kept -> TargetFiles.find(kept.path(), FileStatus::isFolder))
                .or(() -> pids.stream()
                        .flatMap(pid -> temporaryFolderOf(new Task(pid)).stream())
                        .findFirst())
                .or(() -> TargetFiles.find(TEMPORARY, FileStatus::isFolder));
    }

    /** Releases what was kept for a process, once all of its stacks have been read. */
    synchronized void ended(int pid) {
        Optional.ofNullable(temporaryFolders.remove(pid)).ifPresent(Descriptor::close);
        jvmsWithFramePointers.remove(pid);
        ending.remove(pid);
    }

    boolean preservesFramePointer(int pid) {
        return jvmsWithFramePointers.contains(pid) || Jvm.preservesFramePointer(new Task(pid));
    }

    @Override
    public synchronized void close() {
        closed = true;
        snapshots.close();
        List.copyOf(temporaryFolders.keySet()).forEach(this::ended);
    }
}
