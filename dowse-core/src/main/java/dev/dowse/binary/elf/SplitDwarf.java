package dev.dowse.binary.elf;

import dev.dowse.linux.sys.FileStatus;
import dev.dowse.linux.sys.Libdw;
import dev.dowse.linux.sys.TargetFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides whether libdw may go after a file's .dwo files. It opens them by name, in dowse's own root, waits if one is a
 * FIFO, and maps them, so that whoever cuts one short kills the JVM. It cannot be given descriptors in their place.
 */
final class SplitDwarf {
    private SplitDwarf() {}

    static Optional<String> objection(ElfFile file, Libdw dwarf) {
        List<Libdw.SplitPart> parts = dwarf.splitParts();
        if (parts.isEmpty()) {
            return Optional.empty();
        }
        if (!file.status().isOurs()) {
            return Optional.of(
                    "it is split, and another user's; build it without -gsplit-dwarf, or use a copy of yours");
        }
        Path real = Path.of(file.realPath());
        // Newer versions look for a package of all parts first.
        return Stream.concat(
                        Stream.of(Path.of(real + ".dwp")),
                        parts.stream()
                                .flatMap(part -> Stream.of(
                                        real.resolveSibling(part.name()),
                                        real.resolveSibling(part.folder()).resolve(part.name()))))
                .filter(path -> TargetFiles.is(path, SplitDwarf::isRisky))
                .findFirst()
                .map(path -> "its part " + path + " is no regular file of yours or root's");
    }

    private static boolean isRisky(FileStatus part) {
        return !part.isFolder() && !(part.isPlain() && part.isOurs());
    }
}
