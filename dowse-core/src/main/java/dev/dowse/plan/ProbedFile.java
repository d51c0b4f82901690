package dev.dowse.plan;

import dev.dowse.binary.elf.FileId;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The breakpoints to put in one file, for one process or for {@link #EVERYONE}.
 *
 * @param path a way to open the file, which may lead through /proc
 * @param name what to call it in messages
 * @param initialiser the offset at which the process is paused while the sites are placed, if they cannot be placed before
 */
public record ProbedFile(
        Path path,
        String name,
        FileId id,
        int pid,
        List<Site> sites,
        List<PauseSite> pauses,
        Optional<Long> initialiser) {
    public static final int EVERYONE = 0;

    /** This file with its sites numbered from {@code first} on. */
    public ProbedFile withSitesFrom(int first) {
        return withSites(sites.stream().map(site -> site.after(first)).toList());
    }

    public ProbedFile withSites(List<Site> others) {
        return new ProbedFile(path, name, id, pid, others, pauses, initialiser);
    }
}
