package dev.dowse;

import dev.dowse.binary.elf.FileId;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.FileStatus;
import dev.dowse.linux.sys.TargetFiles;
import dev.dowse.plan.Scope;
import dev.dowse.request.Request;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files that a trace and its target are known to use, and that an {@link OutputFile} must therefore not be. */
final class Inputs {
    /**
     * What stands beside a file's name in {@code if=FILE}, {@code @FILE}, a class path or the text of {@code sh -c}.
     */
    private static final Pattern BETWEEN_NAMES = Pattern.compile("[\\s=@:,;<>|&()'\"]+");

    /** A file that is in use, and that need not exist. {@code role} completes the words "The file is". */
    record Input(Path path, String role) {
        boolean is(FileId file) {
            try (Descriptor found = TargetFiles.find(path, FileStatus::isPlain).orElse(null)) {
                return found != null && FileId.of(found.path()).isSameFileAs(file);
            } catch (IOException e) {
                return false;
            }
        }
    }

    private Inputs() {}

    /** The inputs of this process: standard input and its like, which a command inherits, and the JVM's own files. */
    static Stream<Input> ofThisProcess() {
        return filesIn(Task.self(), "fd")
                .filter(Inputs::isOnlyForReading)
                .map(link -> new Input(link, link.endsWith("0") ? "the standard input" : "open as an input"));
    }

    /** The mode of a descriptor's link says how it was opened. */
    private static boolean isOnlyForReading(Path link) {
        try {
            Set<PosixFilePermission> mode = Files.getPosixFilePermissions(link, LinkOption.NOFOLLOW_LINKS);
            return mode.contains(PosixFilePermission.OWNER_READ) && !mode.contains(PosixFilePermission.OWNER_WRITE);
        } catch (IOException e) {
            return false;
        }
    }

    static Stream<Input> ofCommand(List<String> command) {
        if (command.isEmpty()) {
            return Stream.empty();
        }
        String program = command.getFirst();
        Stream<String> places = program.contains("/")
                ? Stream.of(program)
                : Arrays.stream(System.getenv().getOrDefault("PATH", "").split(":", -1))
                        .map(folder -> (folder.isEmpty() ? "." : folder) + "/" + program);
        Stream<String> names = command.stream()
                .skip(1)
                .flatMap(word -> Stream.concat(Stream.of(word), BETWEEN_NAMES.splitAsStream(word)));
        return Stream.concat(
                places.flatMap(place -> named(place, "the command's program")),
                names.flatMap(name -> named(name, "named in the command")));
    }

    static Stream<Input> of(Script script) {
        return script.namesToCat().flatMap(name -> named(name, "read by the script's cat()"));
    }

    /** A user, some CPUs or the machine give no processes, since those would take in whoever reads the last output. */
    static Stream<Input> of(Request request) {
        return Stream.concat(
                request.selection().paths().stream()
                        .map(path -> new Input(path, "the file that " + Setting.PATHS + " watches")),
                Scope.processesOf(request).stream().flatMap(Inputs::ofProcess));
    }

    /**
     * The files that a process uses. An interpreter has long closed its script, which only its arguments still show.
     */
    private static Stream<Input> ofProcess(Task process) {
        if (process.equals(Task.self())) {
            return Stream.empty();
        }
        Task thread = process.liveThread().orElse(process);
        Stream<Input> held = Stream.of("fd", "map_files")
                .flatMap(folder -> filesIn(thread, folder))
                .map(link -> new Input(link, "in use by process " + process.id()));
        Stream<Input> given = Arrays.stream(thread.text("cmdline").split("\0", -1))
                .flatMap(word -> Stream.of(word, word.substring(word.indexOf('=') + 1)))
                .map(word ->
                        thread.file(word.startsWith("/") ? "root" : "cwd") + (word.startsWith("/") ? "" : "/") + word)
                .flatMap(path -> named(path, "named in the command of process " + process.id()));
        return Stream.concat(held, given);
    }

    private static Stream<Path> filesIn(Task task, String name) {
        Path folder = task.file(name);
        return TargetFiles.namesIn(folder).stream().map(folder::resolve);
    }

    private static Stream<Input> named(String word, String role) {
        try {
            return Stream.of(new Input(Path.of(word), role));
        } catch (InvalidPathException e) {
            return Stream.empty();
        }
    }
}
