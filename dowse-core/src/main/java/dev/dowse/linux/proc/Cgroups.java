package dev.dowse.linux.proc;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The version 2 cgroup hierarchy. */
public final class Cgroups {
    /**
     * One cgroup.
     *
     * @param id the inode number of its folder
     * @param path from the root of the hierarchy, as it is mounted here
     */
    public record Node(long id, String path, Path folder) {
        /** The processes in this very cgroup. */
        public List<Task> processes() {
            return Task.read(folder.resolve("cgroup.procs"))
                    .lines()
                    .map(pid -> new Task(Integer.parseInt(pid)))
                    // A process of another pid namespace is listed as 0.
                    .filter(process -> process.id() != 0)
                    .toList();
        }

        /** Whether it, or a cgroup below it, has a process. */
        public boolean isPopulated() {
            return Task.read(folder.resolve("cgroup.events")).contains("populated 1");
        }

        public boolean hasUsedCpu() {
            return !Task.read(folder.resolve("cpu.stat")).startsWith("usage_usec 0\n");
        }
    }

    private Cgroups() {}

    /** A later mount can hide an earlier one, as the host's tree does a container's own. */
    public static Optional<Path> mountPoint() {
        return Task.self()
                .lines("mounts")
                .map(line -> line.split(" ", -1))
                .filter(fields -> fields.length > 2 && fields[2].equals("cgroup2"))
                .map(fields -> Path.of(fields[1]))
                .filter(Cgroups::isCgroup)
                .findFirst();
    }

    private static boolean isCgroup(Path folder) {
        return Files.exists(folder.resolve("cgroup.controllers"));
    }

    /** The cgroup that is given by its folder, or by its path inside the hierarchy. */
    public static Optional<Node> find(Path path) {
        Optional<Long> id = Stream.concat(
                        Stream.of(path), mountPoint().stream().map(root -> Path.of(root + "/" + path)))
                .filter(Cgroups::isCgroup)
                .findFirst()
                .flatMap(Cgroups::idOf);
        return all().stream()
                .filter(cgroup -> id.equals(Optional.of(cgroup.id())))
                .findFirst();
    }

    public static boolean exists(String path) {
        return mountPoint().filter(root -> isCgroup(Path.of(root + path))).isPresent();
    }

    /** Every cgroup, each before those below it. */
    public static List<Node> all() {
        List<Node> all = new ArrayList<>();
        visit("/", all::add);
        return all;
    }

    /** The cgroups that these processes are in. They are searched, since the paths in /proc lead nowhere from inside a cgroup namespace. */
    public static List<Node> of(Set<Task> processes) {
        return all().stream()
                .filter(cgroup -> !Collections.disjoint(processes, cgroup.processes()))
                .toList();
    }

    /** Visits a cgroup, if it exists, and only then lists those below it and visits them. */
    public static void visit(String path, Consumer<Node> visitor) {
        mountPoint().ifPresent(root -> visit(path, Path.of(root + path), visitor));
    }

    private static void visit(String path, Path folder, Consumer<Node> visitor) {
        idOf(folder).ifPresent(id -> {
            visitor.accept(new Node(id, path, folder));
            Stream.ofNullable(folder.toFile().listFiles(File::isDirectory))
                    .flatMap(Stream::of)
                    .forEach(child ->
                            visit((path.equals("/") ? "/" : path + "/") + child.getName(), child.toPath(), visitor));
        });
    }

    /** The start of a cgroup's path in the kernel that the mounted tree lacks. Empty if that tree has no such cgroup. */
    public static Optional<String> aboveMount(long id, String path) {
        return mountPoint()
                .flatMap(root -> IntStream.range(0, path.length())
                        .filter(at -> path.charAt(at) == '/'
                                && idOf(Path.of(root + path.substring(at))).equals(Optional.of(id)))
                        .mapToObj(at -> path.substring(0, at))
                        .findFirst());
    }

    private static Optional<Long> idOf(Path folder) {
        try {
            return Optional.of((Long) Files.getAttribute(folder, "unix:ino"));
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
