package dev.dowse.plan;

import dev.dowse.binary.FileId;
import java.nio.file.Path;
import java.util.List;

/**
 * The probes to put in one file, for one process or for {@link #EVERYONE}.
 *
 * @param path a way to open the file, which may lead through /proc
 */
public record ProbedFile(Path path, FileId id, int pid, List<Probe> probes, List<Hold> holds) {
    public static final int EVERYONE = 0;

    /** The start of a function that calls exec, or else ends its thread: either can take a process's probes with it. */
    public record Hold(long offset, boolean executes) {}
}
