package dev.dowse.linux.proc;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the processes that carry this one's output to a person: the readers of its pipes, the holders of its terminal's
 * other side, and in turn whoever shows theirs. Tracing them would make each event cause more.
 */
public final class Viewers {
    private static final int WRITE_ONLY = 1;
    private static final String TERMINAL = "/dev/pts/";

    /** Who takes what is written to each pipe or terminal, by the name that /proc gives to its writing side. */
    private final Map<String, Set<Task>> readers = new HashMap<>();

    private final Map<Task, Set<String>> outputs = new HashMap<>();

    private Viewers() {}

    public static Set<Integer> ofThisProcess() {
        Viewers viewers = new Viewers();
        Task.all().forEach(viewers::survey);
        Task self = Task.self();
        Set<Task> found = new HashSet<>();
        for (Deque<Task> writers = new ArrayDeque<>(List.of(self)); !writers.isEmpty(); ) {
            for (String output : viewers.outputs.getOrDefault(writers.pop(), Set.of())) {
                viewers.readers.getOrDefault(output, Set.of()).stream()
                        .filter(found::add)
                        .forEach(writers::push);
            }
        }
        found.remove(self);
        return found.stream().map(Task::id).collect(Collectors.toSet());
    }

    private void survey(Task process) {
        Set<String> written = new HashSet<>();
        for (int fd : process.descriptors()) {
            String file = process.link("fd/" + fd).orElse("");
            if (file.endsWith("/ptmx")) {
                process.field("fdinfo/" + fd, "tty-index").ifPresent(index -> reads(process, TERMINAL + index));
            } else if (file.startsWith(TERMINAL)) {
                // Any descriptor, since a tmux server writes to its clients' terminals.
                written.add(file);
            } else if (file.startsWith("pipe:")) {
                int flags =
                        Integer.parseInt(process.field("fdinfo/" + fd, "flags").orElse("1"), 8);
                if ((flags & WRITE_ONLY) == 0) {
                    reads(process, file);
                } else if (fd <= 2 || process.equals(Task.self())) {
                    written.add(file);
                }
            }
        }
        outputs.put(process, written);
    }

    private void reads(Task process, String file) {
        readers.computeIfAbsent(file, key -> new HashSet<>()).add(process);
    }
}
