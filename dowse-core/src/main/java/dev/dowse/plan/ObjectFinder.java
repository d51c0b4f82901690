package dev.dowse.plan;

import static dev.dowse.linux.sys.TargetFiles.realPath;
import static java.util.Objects.requireNonNull;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.DebugSearch;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.TargetFiles;
import dev.dowse.plan.place.Inspection;
import dev.dowse.request.DebugFiles;
import dev.dowse.request.RequestException;
import dev.dowse.wording.StartSteps;
import dev.dowse.wording.Suggestions;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the files that a probe's OBJECT means, for one process, one command, or the machine. */
final class ObjectFinder {
    /**
     * A file to probe.
     *
     * @param path a way to open it
     * @param name its path as the target knows it
     * @param inUse whether the target maps it or is about to
     */
    record Found(Path path, String name, boolean inUse) {
        boolean isGo() {
            try (ElfFile elf = ElfFile.open(path, name)) {
                return elf.isGo();
            } catch (BinaryException e) {
                // A command can be a script.
                return false;
            }
        }

        ElfFile open() {
            try {
                return ElfFile.open(path, name);
            } catch (BinaryException e) {
                throw new RequestException(requireNonNull(e.getMessage()), e);
            }
        }
    }

    private final Loader loader;
    private final List<Task.Code> mapped;
    private final @Nullable Task process;
    private final @Nullable Path program;
    private @Nullable List<String> startingFiles;

    private ObjectFinder(Loader loader, @Nullable Task process, @Nullable Path program) {
        this.loader = loader;
        this.process = process;
        this.program = program;
        this.mapped = process == null
                ? List.of()
                : process.code().stream()
                        .filter(code -> code.path().startsWith("/"))
                        .toList();
    }

    static ObjectFinder forProcess(Task process) {
        Task thread = process.liveThread().orElse(process);
        return new ObjectFinder(new Loader(thread), thread, null);
    }

    static ObjectFinder forCommand(Plan.Launch launch) {
        return new ObjectFinder(new Loader(new Task(launch.pid()).environment()), null, launch.program());
    }

    static ObjectFinder forMachine() {
        return new ObjectFinder(new Loader(System.getenv()), null, null);
    }

    /** Starts an inspection of the file, which then owns {@code elf} and closes it. */
    Inspection inspect(ElfFile elf, DebugFiles debugFiles, boolean sharesLoader) {
        StartSteps.begin(() -> "reading the symbols of " + elf.name());
        List<String> roots = Stream.of(loader.root(), "").distinct().toList();
        DebugSearch search = new DebugSearch(roots, debugFiles.folders(), debugFiles.asksDebuginfod());
        return new Inspection(ObjectFile.open(elf, search), sharesLoader);
    }

    boolean isRunning() {
        return process != null;
    }

    /** Whether a file has been found below the process's root, and not among the machine's. */
    boolean isInRoot(Found file) {
        return file.path().startsWith(loader.root());
    }

    /** Whether the process has another root than the tracer, as in a container. */
    boolean hasOwnRoot() {
        return !TargetFiles.isSame(Path.of("/"), loader.root() + "/");
    }

    /** Whether the target's loader chooses among a function's implementations as dowse's own does. */
    boolean sharesLoader() {
        return loader.tunables().equals(System.getenv().getOrDefault("GLIBC_TUNABLES", ""));
    }

    /** The files that a name or path stands for; empty if there are none. */
    List<Found> find(String object) {
        try {
            return object.contains("/") ? byPath(Path.of(object)) : byName(object);
        } catch (InvalidPathException e) {
            throw new RequestException("'" + object + "' is not a path: " + e.getReason(), e);
        }
    }

    /** The file that holds the target's C library: a shared one, or else the program itself. */
    List<Found> cLibrary() {
        Predicate<String> isLibc = name -> name.startsWith("libc.so") || Loader.isMusl(name);
        if (program != null) {
            List<String> shared = loader.startingWith(program.toString(), isLibc);
            return reached(shared.isEmpty() ? List.of(program.toString()) : shared);
        }
        List<Found> shared = mapped(path -> isLibc.test(Loader.nameOf(path)));
        return shared.isEmpty() ? executable() : shared;
    }

    /** All files whose code the target has, or will start with. A file that is not found keeps its bare name. */
    List<Found> all() {
        return program == null ? mapped(_ -> true) : reached(loader.allOf(program.toString()));
    }

    /** Like {@link #all}, but for a command that is a script, those of its interpreter. */
    List<Found> allOfInterpreter() {
        return program == null
                ? all()
                : reached(
                        loader.allOf(loader.withInterpreters(program.toString()).getLast()));
    }

    /** Whether the target is known to be without a file that has been found, as the trace begins. */
    boolean startsWithout(Found file) {
        if (program == null) {
            return !file.inUse();
        }
        if (startingFiles == null) {
            List<String> programs = loader.withInterpreters(program.toString());
            startingFiles = Stream.concat(programs.stream(), loader.allOf(programs.getLast()).stream())
                    .map(path -> realPath(loader.reach(path)).toString())
                    .toList();
        }
        return !startingFiles.contains(file.name());
    }

    private static Found underLinkName(Found file, String name) {
        Path link = Path.of(file.name()).resolveSibling(name);
        return realPath(link).toString().equals(file.name()) ? new Found(file.path(), link.toString(), true) : file;
    }

    /** The target's own program; empty for the machine. */
    List<Found> program() {
        return program == null ? executable() : reached(List.of(program.toString()));
    }

    private List<Found> executable() {
        String path = process == null ? "" : process.link("exe").orElse("").replace(" (deleted)", "");
        return mapped(path::equals);
    }

    RequestException notFound(String object) {
        if (object.contains("/")) {
            return new RequestException("there is no file " + object + "; check the path");
        }
        List<String> known = Stream.concat(mapped.stream().map(Task.Code::path), loader.libraryNames().stream())
                .map(path -> Loader.nameOf(path).replaceFirst("\\.so(\\..*)?$", ""))
                .toList();
        return new RequestException("found no program or library named '" + object + "'; "
                + Suggestions.orElse(object, known, "give its path"));
    }

    private List<Found> byPath(Path path) {
        // A container and its host often both have a file of that name.
        Path inside = path.isAbsolute() ? loader.reach(path.toString()) : path;
        Path chosen = TargetFiles.exists(inside) ? inside : path;
        String real = realPath(chosen).toString();
        List<Found> inUse = mapped(name -> name.equals(real) || name.equals(path.toString()));
        return !inUse.isEmpty() || !TargetFiles.exists(chosen)
                ? inUse
                : List.of(new Found(chosen, real, process == null));
    }

    private List<Found> byName(String object) {
        Predicate<String> isWanted = new ShortName(object);
        List<Found> found = mapped(path -> isWanted.test(Loader.nameOf(path)));
        if (found.isEmpty() && process != null && process.comm().equals(object)) {
            // A program can run under the name of a link to it, as redis-server does.
            found = executable().stream()
                    .map(file -> underLinkName(file, object))
                    .toList();
        }
        if (found.isEmpty() && program != null) {
            found = reached(loader.startingWith(program.toString(), isWanted));
        }
        if (found.isEmpty()) {
            // Whichever file calls dlopen has its own folders searched.
            List<String> callers = program != null
                    ? loader.allOf(loader.withInterpreters(program.toString()).getLast())
                    : mapped.stream().map(Task.Code::path).distinct().toList();
            found = reached(loader.onDemand(callers, isWanted));
        }
        if (found.isEmpty()) {
            found = reached(loader.onPath(object));
        }
        return found.isEmpty() && Files.isRegularFile(Path.of(object)) ? byPath(Path.of(object)) : found;
    }

    private List<Found> mapped(Predicate<String> isWanted) {
        return mapped.stream()
                .filter(file -> isWanted.test(file.path()))
                // Following a link in map_files takes a privilege of its own.
                .map(file -> new Found(
                        Files.exists(file.link()) ? file.link() : loader.reach(file.path()), file.path(), true))
                .toList();
    }

    private List<Found> reached(List<String> paths) {
        List<Found> found = new ArrayList<>();
        for (String path : paths) {
            String real = realPath(loader.reach(path)).toString();
            List<Found> inUse = mapped(real::equals);
            found.addAll(inUse.isEmpty() ? List.of(new Found(loader.reach(path), real, process == null)) : inUse);
        }
        return found;
    }
}
