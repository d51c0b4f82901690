package dev.dowse.e2e.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * One run of a container or of a systemd service: the id that it was given, its first process as this machine numbers it,
 * and what it has printed.
 */
public record Container(String name, String id, int pid, Supplier<String> log) {
    public String out() {
        return log.get();
    }

    /** Waits for a fixture to print "ready" for the nth time. */
    public Container ready(int times) {
        long deadline = System.nanoTime() + Job.PATIENCE.toNanos();
        while (out().lines().filter("ready"::equals).count() < times) {
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError(name + " was never ready " + times + " times; it printed:\n" + out());
            }
            LockSupport.parkNanos(Job.PATIENCE.toNanos() / 1000);
        }
        return this;
    }

    /** Its input is a pipe, which /proc lets anyone with the right to trace it open. */
    public Container type(String keys) throws IOException {
        Files.writeString(Path.of("/proc/" + pid + "/fd/0"), keys);
        return this;
    }
}
