package dev.dowse.request;

import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.TreeSet;

/**
 * Whose events to take. Ids are those of this process's pid namespace. This process is itself traced only as
 * {@link #self}.
 */
public sealed interface Target {
    /** A running process, with all its threads, present and future. */
    static Target process(int pid) {
        return new Running(Set.of(pid), Set.of());
    }

    /**
     * This JVM. Threads whose names start with {@code dowse-} are left out, and the events are handled on such a
     * thread, so that handling them makes no more.
     */
    static Target self() {
        return process((int) ProcessHandle.current().pid());
    }

    /** Whole processes and single threads. */
    record Running(Set<Integer> pids, Set<Integer> tids) implements Target {
        public Running {
            pids = Collections.unmodifiableSet(new LinkedHashSet<>(pids));
            tids = Collections.unmodifiableSet(new LinkedHashSet<>(tids));
            if (pids.isEmpty() && tids.isEmpty()) {
                throw new RequestException("no process or thread was named; give at least one id");
            }
        }
    }

    /** Whatever is in a version 2 cgroup or below it: a folder, or a path as /proc/PID/cgroup shows it. */
    record Cgroup(Path path) implements Target {}

    /** Whatever runs with a real user id, given by name or number. */
    record User(String name) implements Target {}

    /** Whatever runs on some CPUs. */
    record Cpus(Set<Integer> numbers) implements Target {
        public Cpus {
            numbers = Collections.unmodifiableSet(new TreeSet<>(numbers));
            if (numbers.isEmpty()) {
                throw new RequestException("no CPU was named; give at least one");
            }
        }
    }

    /** Every process. */
    record Machine() implements Target {}
}
