package dev.dowse.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.arch.Architecture;
import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.Dependencies;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.LibraryCache;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.FileStatus;
import dev.dowse.linux.sys.TargetFiles;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out which files the dynamic loader would load, by its documented search order. The real loader is not asked:
 * a program names its own loader, and dowse would be running that as root.
 */
final class Loader {
    private static final List<String> DEFAULT_FOLDERS = List.of(
            "/lib/" + Architecture.HOST.multiarchTuple(),
            "/usr/lib/" + Architecture.HOST.multiarchTuple(),
            "/lib64",
            "/usr/lib64",
            "/lib",
            "/usr/lib");
    private static final List<String> BUILDS = Stream.concat(
                    Architecture.HOST.hardwareLevels().stream().map(level -> "glibc-hwcaps/" + level + "/"),
                    Stream.of(""))
            .toList();
    private static final String PARTS_OF_MUSL = "lib(c|pthread|rt|m|dl|util|xnet)\\..*";
    private static final int MAX_SHEBANGS = 4;

    /** The prefix that leads to the target's root. */
    private final String root;

    /** The prefix that leads to the target's working directory. */
    private final String workingFolder;

    private final Map<String, String> environment;
    private final Map<String, Optional<Dependencies>> known = new HashMap<>();
    private @Nullable Map<String, List<String>> cache;

    private record Waiting(String path, List<String> inheritedRpath) {}

    /** A loader for a program that starts in dowse's own root and working directory. */
    Loader(Map<String, String> environment) {
        this.root = "";
        this.workingFolder = "";
        this.environment = environment;
    }

    Loader(Task thread) {
        this.root = thread.file("root").toString();
        this.workingFolder = root + thread.link("cwd").orElse("") + "/";
        this.environment = thread.environment();
    }

    String root() {
        return root;
    }

    String tunables() {
        return environment.getOrDefault("GLIBC_TUNABLES", "");
    }

    /** The path by which dowse can open a file that the target knows as {@code path}. */
    Path reach(String path) {
        return Path.of((path.startsWith("/") ? root : workingFolder) + path);
    }

    /** The files of one name, among a program, its interpreters and all that they need. */
    List<String> startingWith(String program, Predicate<String> isWanted) {
        List<String> programs = withInterpreters(program);
        for (String path : programs) {
            if (isWanted.test(nameOf(path))
                    || isWanted.test(nameOf(TargetFiles.realPath(reach(path)).toString()))) {
                return List.of(path);
            }
        }
        return amongNeeded(programs.getLast(), (name, found) -> isWanted.test(name) && !found.isEmpty());
    }

    /** A program, and all that it needs. */
    List<String> allOf(String program) {
        List<String> all = new ArrayList<>(List.of(program));
        amongNeeded(program, (name, found) -> !all.addAll(found.isEmpty() ? List.of(name) : found));
        return all;
    }

    /** The files of the first needed library that {@code isWanted} accepts, given its name and files. */
    private List<String> amongNeeded(String program, BiPredicate<String, List<String>> isWanted) {
        Deque<Waiting> waiting = new ArrayDeque<>(List.of(new Waiting(program, List.of())));
        List<String> preloaded =
                split(environment.getOrDefault("LD_PRELOAD", "").replace(' ', ':'));
        Set<String> seen = new HashSet<>();
        Optional<String> musl = muslOf(program);
        while (!waiting.isEmpty()) {
            Waiting object = waiting.poll();
            Dependencies needs = dependencies(object.path()).orElse(null);
            if (needs == null) {
                continue;
            }
            // The loader takes a program's folder from the kernel, with links resolved, and a library's as it found it.
            String origin =
                    seen.isEmpty() ? TargetFiles.realPath(reach(object.path())).toString() : object.path();
            // musl treats the two kinds of path alike, and puts both after the environment's.
            List<String> rpath = concat(
                    expand(musl.isPresent() ? concat(needs.runpath(), needs.rpath()) : needs.rpath(), origin),
                    object.inheritedRpath());
            List<String> folders = musl.isPresent()
                    ? concat(libraryPath(), rpath)
                    : concat(
                            needs.runpath().isEmpty() ? rpath : List.of(),
                            concat(libraryPath(), expand(needs.runpath(), origin)));
            for (String name :
                    concat(concat(preloaded, needs.interpreter().stream().toList()), needs.needed())) {
                if (seen.add(nameOf(name))) {
                    List<String> found = name.contains("/") ? List.of(name) : search(name, folders, musl);
                    if (isWanted.test(nameOf(name), found)) {
                        return found;
                    }
                    found.forEach(path -> waiting.add(new Waiting(path, rpath)));
                }
            }
        }
        return List.of();
    }

    /** The libraries that dlopen would find under any wanted name, if one of these files called it. */
    List<String> onDemand(List<String> callers, Predicate<String> isWanted) {
        Optional<String> musl =
                callers.stream().flatMap(path -> muslOf(path).stream()).findFirst();
        Set<List<String>> searches = new LinkedHashSet<>();
        for (String caller : callers) {
            String origin = TargetFiles.realPath(reach(caller)).toString();
            dependencies(caller)
                    .ifPresent(needs -> searches.add(concat(
                            needs.runpath().isEmpty() ? expand(needs.rpath(), origin) : List.of(),
                            concat(libraryPath(), expand(needs.runpath(), origin)))));
        }
        searches.add(libraryPath());
        Stream<String> listed = Stream.concat(
                        searches.stream().flatMap(List::stream),
                        musl.map(this::foldersOfMusl).stream().flatMap(List::stream))
                .distinct()
                .flatMap(folder -> TargetFiles.namesIn(reach(folder)).stream());
        return Stream.concat(listed, cache().keySet().stream())
                .filter(isWanted)
                .distinct()
                .flatMap(name -> searches.stream().flatMap(folders -> search(name, folders, musl).stream()))
                .distinct()
                .toList();
    }

    static boolean isMusl(String name) {
        return name.startsWith("ld-musl-");
    }

    /** The program's loader, if that is musl. */
    private Optional<String> muslOf(String program) {
        return dependencies(program).flatMap(Dependencies::interpreter).filter(path -> isMusl(nameOf(path)));
    }

    /** The folders that musl searches. They are listed in a file in etc/, beside the folder that holds musl. */
    private List<String> foldersOfMusl(String musl) {
        String list = musl.replaceFirst("/[^/]*/(ld-musl-[^/.]*)[^/]*$", "/etc/$1.path");
        return TargetFiles.exists(reach(list))
                ? split(new String(TargetFiles.startOf(reach(list), 1 << 16), UTF_8)
                        .strip()
                        .replace('\n', ':'))
                : List.of("/lib", "/usr/local/lib", "/usr/lib");
    }

    List<String> onPath(String name) {
        return split(environment.getOrDefault("PATH", "/usr/bin:/bin")).stream()
                .map(folder -> folder + "/" + name)
                .filter(path -> TargetFiles.is(reach(path), FileStatus::isProgram))
                .limit(1)
                .toList();
    }

    Set<String> libraryNames() {
        return cache().keySet();
    }

    /** Finds a library, with all its builds for different processors: a probe on an unused file does nothing. */
    private List<String> search(String name, List<String> folders, Optional<String> musl) {
        if (musl.isPresent()) {
            return name.matches(PARTS_OF_MUSL)
                    ? List.of(musl.get())
                    : inFolders(name, concat(folders, foldersOfMusl(musl.get())));
        }
        List<String> found = inFolders(name, folders);
        if (found.isEmpty()) {
            found = cache().getOrDefault(name, List.of());
        }
        return found.isEmpty() ? inFolders(name, DEFAULT_FOLDERS) : found;
    }

    private List<String> inFolders(String name, List<String> folders) {
        for (String folder : folders) {
            List<String> builds = BUILDS.stream()
                    .map(build -> folder + "/" + build + name)
                    .filter(path -> dependencies(path).isPresent())
                    .toList();
            if (!builds.isEmpty()) {
                return builds;
            }
        }
        return List.of();
    }

    /** A program, and the #! interpreters by which it is run. */
    List<String> withInterpreters(String program) {
        List<String> chain = new ArrayList<>(List.of(program));
        while (chain.size() <= MAX_SHEBANGS) {
            List<String> words = shebang(chain.getLast());
            boolean viaEnv = words.size() > 1 && nameOf(words.getFirst()).equals("env");
            List<String> next =
                    viaEnv ? onPath(words.get(words.get(1).equals("-S") && words.size() > 2 ? 2 : 1)) : words;
            if (next.isEmpty()) {
                break;
            }
            chain.add(next.getFirst());
        }
        return chain;
    }

    private List<String> shebang(String path) {
        String first = new String(TargetFiles.startOf(reach(path), 256), UTF_8)
                .lines()
                .findFirst()
                .orElse("");
        return first.startsWith("#!") && first.indexOf(0) < 0
                ? List.of(first.substring(2).strip().split("\\s+", -1))
                : List.of();
    }

    /** The dependencies of a file; empty for a file that the loader would skip. */
    private Optional<Dependencies> dependencies(String path) {
        return known.computeIfAbsent(path, this::read);
    }

    private Optional<Dependencies> read(String path) {
        try (ElfFile elf = ElfFile.open(reach(path), path)) {
            return Optional.of(elf.dependencies());
        } catch (BinaryException e) {
            return Optional.empty();
        }
    }

    private Map<String, List<String>> cache() {
        if (cache == null) {
            cache = LibraryCache.read(reach("/etc/ld.so.cache"));
        }
        return cache;
    }

    private List<String> libraryPath() {
        return split(environment.getOrDefault("LD_LIBRARY_PATH", ""));
    }

    private static List<String> expand(List<String> paths, String object) {
        String origin = object.contains("/") ? object.substring(0, object.lastIndexOf('/')) : ".";
        return split(String.join(":", paths).replace("${ORIGIN}", origin).replace("$ORIGIN", origin));
    }

    /** An empty item of a search path is the working directory. */
    private static List<String> split(String list) {
        return list.isEmpty()
                ? List.of()
                : Arrays.stream(list.split(":", -1))
                        .map(item -> item.isEmpty() ? "." : item)
                        .toList();
    }

    private static List<String> concat(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    static String nameOf(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }
}
