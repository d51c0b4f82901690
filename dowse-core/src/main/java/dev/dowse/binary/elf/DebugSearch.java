package dev.dowse.binary.elf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.linux.sys.Debuginfod;
import dev.dowse.linux.sys.Memory;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.linux.sys.TargetFiles;
import java.nio.ByteBuffer;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Where to look for debug files.
 *
 * @param roots the prefixes that lead to the target's files and to dowse's own
 * @param folders the debug folders that the user named
 */
public record DebugSearch(List<String> roots, List<Path> folders, boolean asksServers) {
    private static final String SYSTEM_FOLDER = "/usr/lib/debug";

    /** The largest file to checksum. All of it is read, which takes a second for each gigabyte. */
    private static final long LARGEST_TO_SUM = 8L << 30;

    /** The file with the debug information that was stripped from another. */
    Optional<ElfFile> separateFile(ElfFile program, Consumer<String> notices) {
        ByteBuffer link = program.label(".gnu_debuglink");
        // The format has a name there, not a path.
        String linked = Memory.stringIn(link, 0).replaceFirst("(?s).*/", "");
        String name = program.name();
        String folder = name.substring(0, Math.max(0, name.lastIndexOf('/')));
        List<String> paths = byBuildId(program.buildId());
        for (Path given : folders) {
            String base = name.substring(name.lastIndexOf('/') + 1);
            for (String file : linked.isEmpty() ? List.of(base + ".debug", base) : List.of(linked)) {
                paths.addAll(List.of(given + "/" + file, given + folder + "/" + file));
            }
        }
        for (String root : linked.isEmpty() ? List.<String>of() : roots) {
            String own = within(root, folder);
            for (String place : List.of(own, own + "/.debug", SYSTEM_FOLDER + own)) {
                paths.add(root + place + "/" + linked);
            }
        }
        Predicate<ElfFile> matches = program.buildId().isEmpty()
                ? file -> link.limit() >= 8
                        && file.status().size() <= LARGEST_TO_SUM
                        && MemoryBudget.isPlausible(file.status().size(), file.status())
                        && file.checksum() == link.getInt(link.limit() - 4)
                : file -> file.buildId().equals(program.buildId());
        return first(paths, program, matches, notices).or(() -> fetch(program, program.buildId(), notices));
    }

    /** The file to which dwz moved what several debug files share. */
    Optional<ElfFile> commonFile(ElfFile debug, Consumer<String> notices) {
        ByteBuffer link = debug.label(".gnu_debugaltlink");
        String name = Memory.stringIn(link, 0);
        int idAt = Math.min(link.limit(), name.getBytes(UTF_8).length + 1);
        String id = ElfFile.hex(link.slice(idAt, link.limit() - idAt));
        List<String> paths = byBuildId(id);
        for (Path given : folders) {
            paths.add(given + "/" + name.substring(name.lastIndexOf('/') + 1));
            paths.add(given + "/" + name.replace(SYSTEM_FOLDER, ""));
        }
        String real = debug.realPath();
        String absolute = name.startsWith("/") ? name : real.substring(0, real.lastIndexOf('/') + 1) + name;
        roots.forEach(root -> paths.add(root + absolute));
        return first(paths, debug, file -> file.buildId().equals(id), notices).or(() -> fetch(debug, id, notices));
    }

    /** The kernel names the files of a process under chroot by their paths outside. */
    private static String within(String root, String path) {
        String top = TargetFiles.realPath(Path.of(root + "/")).toString();
        return (path + "/").startsWith(top + "/") ? path.substring(top.length()) : path;
    }

    private List<String> byBuildId(String id) {
        List<String> paths = new ArrayList<>();
        if (id.length() > 2) {
            String file = "/.build-id/" + id.substring(0, 2) + "/" + id.substring(2) + ".debug";
            folders.forEach(folder -> paths.add(folder + file));
            roots.forEach(root -> paths.add(root + SYSTEM_FOLDER + file));
        }
        return paths;
    }

    private static Optional<ElfFile> first(
            List<String> paths, ElfFile owner, Predicate<ElfFile> matches, Consumer<String> notices) {
        Set<FileId> seen = paths.isEmpty() ? Set.of() : new HashSet<>(Set.of(owner.id()));
        for (String path : paths) {
            try {
                if (!TargetFiles.exists(Path.of(path))) {
                    continue;
                }
                String name = path.replaceFirst("^/proc/\\d+/root/", "/");
                ElfFile file = ElfFile.openDebugFile(Path.of(path), name);
                if (seen.add(file.id())) {
                    boolean isWhole = !file.sections().isEmpty();
                    if (isWhole && matches.test(file)) {
                        return Optional.of(file);
                    }
                    notices.accept("not using " + name
                            + (isWhole
                                    ? ": it is from another build than " + owner.name()
                                    : ": it has been cut short"));
                }
                file.close();
            } catch (BinaryException | InvalidPathException e) {
                notices.accept("not using a debug file: "
                        + String.valueOf(e.getMessage()).replaceFirst("; .*", ""));
            }
        }
        return Optional.empty();
    }

    private Optional<ElfFile> fetch(ElfFile owner, String id, Consumer<String> notices) {
        if (!asksServers || id.isEmpty()) {
            return Optional.empty();
        }
        try {
            return first(
                    List.of(Debuginfod.fetch(id).toString()),
                    owner,
                    file -> file.buildId().equals(id),
                    notices);
        } catch (SystemException e) {
            notices.accept("no debug file for " + owner.name() + ": " + e.getMessage());
            return Optional.empty();
        }
    }
}
