package dev.dowse.plan;

import dev.dowse.binary.ElfFile;
import dev.dowse.binary.FileId;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The breakpoints to put in one file, for one process or for {@link #EVERYONE}.
 *
 * @param path a way to open the file, which may lead through /proc
 * @param initialiser the offset at which the process is held while the sites are placed, if they cannot be placed before
 */
public record ProbedFile(
        Path path, FileId id, int pid, List<Site> sites, List<Hold> holds, Optional<Long> initialiser) {
    public static final int EVERYONE = 0;

    /** The start of a function that calls exec, or else ends its thread: either can take a process's probes with it. */
    public record Hold(long offset, boolean executes) {
        private static final Set<String> FUNCTIONS = Set.of("execve", "fexecve", "pthread_exit");

        static List<Hold> in(ElfFile elf) {
            return elf.symbols().functions().stream()
                    .filter(function -> FUNCTIONS.contains(function.name()))
                    .flatMap(function -> elf.codeOffset(function.address()).stream()
                            .mapToObj(offset -> new Hold(offset, function.name().contains("exec"))))
                    .distinct()
                    .toList();
        }
    }
}
