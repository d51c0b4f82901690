package dev.dowse.plan;

import dev.dowse.binary.elf.FileId;
import dev.dowse.linux.proc.Task;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What may have brought new files to a running trace of cgroups.
 *
 * @param processes those that have started, or have loaded more
 * @param replaced the path of a probed file that now leads to another, as after an upgrade
 * @param isProbed whether a file has its probes already, by its {@link LastingPaths#identity}
 */
public record Newcomers(List<Task> processes, Optional<Path> replaced, Predicate<FileId> isProbed) {
    /** Whether the file at a path has no probes yet. */
    boolean bring(Path file) {
        return LastingPaths.identity(file).filter(isProbed).isEmpty();
    }
}
