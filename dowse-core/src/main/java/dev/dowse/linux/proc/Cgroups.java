package dev.dowse.linux.proc;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The version 2 cgroup hierarchy. */
public final class Cgroups {
    private Cgroups() {}

    public static Optional<Path> mountPoint() {
        return Task.self()
                .lines("mounts")
                .map(line -> line.split(" ", -1))
                .filter(fields -> fields.length > 2 && fields[2].equals("cgroup2"))
                .map(fields -> Path.of(fields[1]))
                .findFirst();
    }

    /** The folder of a cgroup that is given by its folder, or by its path inside the hierarchy. */
    public static Optional<Path> find(Path path) {
        return Stream.concat(Stream.of(path), mountPoint().stream().map(root -> Path.of(root + "/" + path)))
                .filter(folder -> Files.exists(folder.resolve("cgroup.controllers")))
                .findFirst();
    }

    /** The processes in a cgroup and below it. */
    public static List<Task> processes(Path folder) {
        List<Task> found = new ArrayList<>();
        Task.read(folder.resolve("cgroup.procs")).lines().forEach(pid -> found.add(new Task(Integer.parseInt(pid))));
        children(folder).forEach(child -> found.addAll(processes(child)));
        return found;
    }

    /** The folder of the cgroup with an id, which is that folder's inode number. */
    public static Optional<Path> withId(long id) {
        return mountPoint().flatMap(root -> search(root, id));
    }

    private static Optional<Path> search(Path folder, long id) {
        try {
            if (Files.getAttribute(folder, "unix:ino").equals(id)) {
                return Optional.of(folder);
            }
        } catch (IOException e) {
            return Optional.empty();
        }
        return children(folder).flatMap(child -> search(child, id).stream()).findFirst();
    }

    private static Stream<Path> children(Path folder) {
        return Stream.ofNullable(folder.toFile().listFiles(File::isDirectory))
                .flatMap(Arrays::stream)
                .map(File::toPath);
    }
}
