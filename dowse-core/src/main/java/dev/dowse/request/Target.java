package dev.dowse.request;

import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Optional;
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

    /** The processes that have this name as the trace starts; see {@link Named}. */
    static Target named(String name) {
        return new Named(Set.of(name), Optional.empty());
    }

    /** A systemd unit. A name without a type is a service's. */
    static Target unit(String name) {
        return new Unit(name);
    }

    /** A container of Docker, Podman, containerd or CRI-O, by its name, its id or the start of that. */
    static Target container(String nameOrId) {
        return new Container(nameOrId);
    }

    /** A Kubernetes pod on this node: {@code NAME} or {@code NAMESPACE/NAME}. */
    static Target pod(String name) {
        int slash = name.indexOf('/');
        return new Pod(slash < 0 ? Optional.empty() : Optional.of(name.substring(0, slash)), name.substring(slash + 1));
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

    /**
     * The processes that have one of these names as the trace starts, and perhaps others by their ids. A name is that of
     * a process's main thread or of its program.
     */
    record Named(Set<String> names, Optional<Running> others) implements Target {
        public Named {
            names = Collections.unmodifiableSet(new LinkedHashSet<>(names));
            if (names.isEmpty()) {
                throw new RequestException("no process was named; give at least one name");
            }
            names.forEach(name -> requireName("a process", name));
        }
    }

    /** A target that is followed as it stops and starts, so that its trace does not end with its processes. */
    sealed interface Service extends Target {}

    /** Whatever a systemd unit runs. */
    record Unit(String name) implements Service {
        public Unit {
            requireName("a unit", name);
        }
    }

    /** Whatever runs in a container, and in those that later take its name. */
    record Container(String nameOrId) implements Service {
        public Container {
            requireName("a container", nameOrId);
        }
    }

    /** Whatever runs in a pod's containers, and in the pods that later take its name. */
    record Pod(Optional<String> namespace, String name) implements Service {
        public Pod {
            namespace.ifPresent(given -> requireName("a namespace", given));
            requireName("a pod", name);
        }

        /** The text that {@link Target#pod} makes this target of. */
        @Override
        public String toString() {
            return namespace.map(given -> given + "/").orElse("") + name;
        }
    }

    /**
     * Whatever runs in the pods of this node that match, now or later. It is no error if none does yet.
     *
     * @param namespaces empty for all
     */
    record Pods(Set<String> namespaces, LabelSelector labels) implements Service {
        public Pods {
            namespaces = Collections.unmodifiableSet(new LinkedHashSet<>(namespaces));
            namespaces.forEach(given -> requireName("a namespace", given));
        }

        /** Takes the labels as {@code kubectl --selector} does; an empty text matches every pod. */
        public Pods(Set<String> namespaces, String selector) {
            this(namespaces, LabelSelector.parse(selector));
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

    private static void requireName(String what, String name) {
        if (name.isBlank()) {
            throw new RequestException("the name of " + what + " is empty; give one");
        }
    }
}
