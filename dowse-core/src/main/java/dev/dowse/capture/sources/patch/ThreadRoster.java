package dev.dowse.capture.sources.patch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.abi.Abi;
import dev.dowse.linux.proc.Task;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The threads that an agent has reported on. It cannot ask the kernel for their names, so those are read from /proc. */
final class ThreadRoster {
    private final Task process;
    private final Map<Integer, byte[]> names = new HashMap<>();

    /** The threads whose names have been read since the last review. */
    private final Set<Integer> fresh = new HashSet<>();

    private byte[] ofProcess;

    ThreadRoster(Task process) {
        this.process = process;
        this.ofProcess = read(process.id(), new byte[Abi.COMM_SIZE]);
    }

    /** A thread's name, padded as in a record. One that ended before it was looked at has its process's name. */
    synchronized byte[] nameOf(int tid) {
        byte[] name = names.getOrDefault(tid, ofProcess);
        if (fresh.add(tid)) {
            name = read(tid, name);
            names.put(tid, name);
        }
        return name;
    }

    private byte[] read(int tid, byte[] otherwise) {
        byte[] line = process.text("task/" + tid + "/comm").getBytes(UTF_8);
        return line.length == 0
                ? otherwise
                : Arrays.copyOf(Arrays.copyOf(line, Math.min(line.length, Abi.COMM_SIZE) - 1), Abi.COMM_SIZE);
    }

    /** Has the names read again when they are next needed, and gives the known threads that have ended. */
    synchronized Set<Integer> review() {
        fresh.clear();
        ofProcess = read(process.id(), ofProcess);
        Set<Integer> alive = process.threads().stream().map(Task::id).collect(Collectors.toSet());
        // The end of the whole process is told by the kernel's record.
        return alive.isEmpty()
                ? Set.of()
                : names.keySet().stream().filter(tid -> !alive.contains(tid)).collect(Collectors.toSet());
    }

    synchronized void forget(int tid) {
        names.remove(tid);
        fresh.remove(tid);
    }
}
