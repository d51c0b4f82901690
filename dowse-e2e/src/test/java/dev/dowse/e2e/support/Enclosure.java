package dev.dowse.e2e.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Keeps a container runtime from changing this machine. The runtime has a mount namespace in which the kernel's settings
 * are read-only and the usual places of its state are its own, and a cgroup that holds every process that it starts.
 */
final class Enclosure implements AutoCloseable {
    static final Path PROGRAMS = Path.of(System.getProperty("containers"));

    private static final String TREE =
            Files.exists(Path.of("/sys/fs/cgroup/cgroup.procs")) ? "/sys/fs/cgroup" : "/sys/fs/cgroup/unified";

    /** Without the version 1 hierarchy for memory, containers stay under whatever limit the tests have. */
    private static final String ENCLOSE = """
            mkdir -p "$0/runtime"
            for place in /run /var/lib /dev/shm; do mount -t tmpfs tmpfs $place; done
            for place in /etc /opt; do
                mkdir /run$place /run$place.work
                mount -t overlay -o lowerdir=$place,upperdir=/run$place,workdir=/run$place.work overlay $place
            done
            mount --bind -o ro /proc/sys /proc/sys
            if mountpoint -q /sys/fs/cgroup/memory; then umount /sys/fs/cgroup/memory; fi
            echo ready
            read -r _
            """;

    private static final String REMOVE = """
            echo 1 >"$0$1/cgroup.kill"
            until grep -q 'populated 0' "$0$1/cgroup.events"; do sleep 0.02; done
            for tree in /sys/fs/cgroup /sys/fs/cgroup/*; do
                [ ! -d "$tree$1" ] || find "$tree$1" -depth -type d -delete
            done
            rm -rf --one-file-system "$2"
            """;

    /** For the runtime's state, configuration and sockets. */
    final Path folder;

    /** The parent of its containers' cgroups, as a path in each hierarchy. */
    final String cgroup;

    final EndToEnd test;
    private final Job holder;

    Enclosure(EndToEnd test, String name) throws IOException {
        this.test = test;
        folder = Files.createDirectory(test.folder.resolve(name));
        cgroup = "/dowse-test-" + test.folder.getFileName() + "-" + name;
        Files.createDirectories(shared());
        holder = test.start("unshare", "--mount", "sh", "-ec", ENCLOSE, TREE + cgroup)
                .ready(1);
    }

    /** The folder that every container has too, at the same path. */
    Path shared() {
        return test.folder.resolve("shared");
    }

    Job start(Object... command) {
        String enter = "echo $$ >\"$0/runtime/cgroup.procs\" && PATH=$1:$PATH && shift && exec \"$@\"";
        List<Object> inside = List.of("nsenter", "--target", holder.pid(), "--mount", "--wd");
        try {
            return test.start(inside, "sh", "-c", enter, TREE + cgroup, PROGRAMS, List.of(command));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** What a command prints, which has to succeed. */
    String run(Object... command) {
        return start(command).succeeds().out().strip();
    }

    /** Waits for a daemon to log these words. If it never does, nobody else has an enclosure to close. */
    void await(Job daemon, String words) throws IOException {
        try {
            daemon.until("logged '" + words + "'", () -> daemon.err().contains(words));
        } catch (AssertionError e) {
            close();
            throw e;
        }
    }

    Path write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }

    @Override
    public void close() throws IOException {
        holder.close();
        test.start("sh", "-ec", REMOVE, TREE, cgroup, folder).succeeds();
    }
}
