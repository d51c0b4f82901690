package dev.dowse.cli.console;

import static java.util.Objects.requireNonNull;

import dev.dowse.Recorder;
import dev.dowse.launcher.OutputPath;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Makes what holds recordings, private to the user who ran dowse, through sudo or not. */
public final class Folders {
    public static final FileAttribute<Set<PosixFilePermission>> PRIVATE =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

    /** The name of the continuous profile in a session's output. */
    public static final String CONTINUOUS_PROFILE = "profile";

    private record Owner(int uid, int gid) {}

    private Folders() {}

    private static Optional<Owner> underSudo() {
        try {
            Map<String, String> variables = System.getenv();
            return Optional.of(new Owner(
                    Integer.parseUnsignedInt(variables.getOrDefault("SUDO_UID", "")),
                    Integer.parseUnsignedInt(variables.getOrDefault("SUDO_GID", ""))));
        } catch (NumberFormatException e) {
            return Optional.empty();
        }
    }

    public static Recorder recorder(Path folder) {
        Recorder recorder = Recorder.to(folder);
        return underSudo()
                .map(owner -> recorder.withOwner(owner.uid(), owner.gid()))
                .orElse(recorder);
    }

    /** Makes a private folder and any missing folders above it, unless it exists. */
    public static Path make(Path folder) throws IOException {
        return make(folder, true);
    }

    private static Path make(Path folder, boolean isPrivate) throws IOException {
        if (Files.isDirectory(folder)) {
            return folder;
        }
        make(requireNonNull(folder.toAbsolutePath().getParent()), isPrivate);
        try (OutputPath above = OutputPath.above(folder)) {
            Path made = above.path().resolve(folder.getFileName());
            if (isPrivate) {
                give(Files.createDirectory(made, PRIVATE));
            } else {
                Files.createDirectory(made);
            }
        } catch (IOException e) {
            throw new IOException("cannot make " + folder + ": " + explain(e), e);
        }
        return folder;
    }

    private static void give(Path made) throws IOException {
        Optional<Owner> owner = underSudo();
        if (owner.isPresent()
                && Files.getAttribute(made, "unix:uid", LinkOption.NOFOLLOW_LINKS)
                        .equals(0)) {
            Files.setAttribute(made, "unix:gid", owner.get().gid(), LinkOption.NOFOLLOW_LINKS);
            Files.setAttribute(made, "unix:uid", owner.get().uid(), LinkOption.NOFOLLOW_LINKS);
        }
    }

    /** Puts a private file in place at one stroke, and makes the folders above it if need be. */
    public static void replace(Path file, String text) throws IOException {
        make(requireNonNull(file.toAbsolutePath().getParent()), false);
        try (OutputPath above = OutputPath.above(file)) {
            Path draft = Files.createTempFile(above.path(), ".", null);
            try {
                Files.writeString(draft, text, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS);
                // Outside the sudo user's own folders, as in /etc, the file is root's configuration, and stays root's.
                if (underSudo().map(Owner::uid).equals(Optional.of(Files.getAttribute(above.path(), "unix:uid")))) {
                    give(draft);
                }
                Files.move(draft, above.path().resolve(file.getFileName()), StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(draft);
            }
        }
    }

    /** Throws unless the path is a folder that can be written in, or could be made. It changes nothing. */
    public static void requireUsable(Path folder) {
        Path existing = folder.toAbsolutePath();
        Path missing = null;
        while (Files.notExists(existing, LinkOption.NOFOLLOW_LINKS)) {
            missing = existing;
            existing = requireNonNull(existing.getParent());
        }
        if (missing != null) {
            Recorder.to(missing).check();
        } else if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
            throw new RequestException(folder + " is no folder that can be written in; give -o another path");
        }
    }

    /** The names in a folder, in order; none if it cannot be read. */
    public static List<String> names(Path folder) {
        return Stream.ofNullable(folder.toFile().list())
                .flatMap(Arrays::stream)
                .sorted()
                .toList();
    }

    /** The reason for a failed file operation, in words: Java gives only the path for the commonest errors. */
    public static String explain(IOException e) {
        if (e instanceof FileSystemException failure) {
            return Objects.requireNonNullElse(
                    failure.getReason(),
                    e instanceof NoSuchFileException
                            ? "No such file or directory"
                            : e instanceof AccessDeniedException ? "Permission denied" : "File exists");
        }
        return String.valueOf(e.getMessage());
    }

    /** The absolute form of a path. It is normalised unless it has "..", which may follow a link. */
    public static Path absolute(Path path) {
        Path whole = path.toAbsolutePath();
        return whole.toString().contains("..") ? whole : whole.normalize();
    }

    public static Path home() {
        return Path.of(System.getenv().getOrDefault("HOME", System.getProperty("user.home")));
    }

    /** Resolves against a folder a path that no shell has seen, in which ~ is the home folder. */
    public static Path resolve(Path folder, String path) {
        return path.equals("~") || path.startsWith("~/")
                ? home().resolve(path.replaceFirst("^~/*", ""))
                : folder.resolve(path);
    }
}
