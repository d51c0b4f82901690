package dev.dowse.output.ctf;

import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.TrustedLinks;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A recording's directory. All that is made in it is private to one user, and only dowse's own files are removed. */
public final class Folder {
    private static final Pattern PIECE = Pattern.compile("piece-\\d{6,9}");
    private static final Pattern FILE = Pattern.compile("\\.?" + Layout.METADATA + "|" + Layout.STREAM + "\\d+");
    private static final Set<PosixFilePermission> PRIVATE_FOLDER = PosixFilePermissions.fromString("rwx------");
    private static final Set<PosixFilePermission> PRIVATE_FILE = PosixFilePermissions.fromString("rw-------");

    /** The least free room: enough for a piece's first files and some events. */
    private static final long LEAST_ROOM = 32 << 10;

    /** What to do with a recording that is already there. */
    public enum Existing {
        REFUSE,
        REPLACE,
        /** Add pieces to the recording. */
        CONTINUE
    }

    /** The user and the group that get the files that root makes. */
    public record Owner(int uid, int gid) {}

    private final Path path;
    private final Existing existing;
    private final Optional<Owner> owner;

    public Folder(Path path, Existing existing, Optional<Owner> owner) {
        this.path = path;
        this.existing = existing;
        this.owner = owner;
    }

    /** Throws, with the next step in its message, if no recording can be made here. It leaves all as it was. */
    public void check() throws IOException {
        if (Files.notExists(path, LinkOption.NOFOLLOW_LINKS)) {
            try {
                remove(makeFolder(path));
            } catch (IOException e) {
                throw new IOException("cannot make " + path + ": " + explain(e) + "; give " + Setting.ANOTHER_PATH, e);
            }
            return;
        }
        Optional<String> objection;
        try {
            objection = objection();
        } catch (IOException e) {
            objection = Optional.of("cannot look into " + path + ": " + explain(e) + "; give " + Setting.ANOTHER_PATH);
        }
        if (objection.isPresent()) {
            throw new IOException(objection.get());
        }
    }

    /** Throws if the folder's disk is nearly full. What a recording that is to be replaced takes counts as free. */
    public void checkRoom() throws IOException {
        boolean isThere = Files.exists(path);
        long freed = 0;
        if (isThere && existing == Existing.REPLACE) {
            for (Path piece :
                    Stream.concat(Stream.of(path), pieces(path).stream()).toList()) {
                freed += Pieces.sizeOf(piece);
            }
        }
        try (Disk disk = new Disk(isThere ? path : path.resolveSibling("."))) {
            disk.require(LEAST_ROOM - freed);
        }
    }

    private Optional<String> objection() throws IOException {
        TrustedLinks.reach(path).close();
        if (!Files.readAttributes(path, BasicFileAttributes.class).isDirectory()) {
            return Optional.of(path + " exists and is not a directory; give " + Setting.ANOTHER_PATH);
        }
        if (continues() && (!pieces(path).isEmpty() || list(path).isEmpty())) {
            return Optional.empty();
        }
        List<Path> files = new ArrayList<>();
        for (Path entry : list(path)) {
            files.addAll(isPiece(entry) ? list(entry) : List.of(entry));
        }
        if (!files.isEmpty() && files.stream().noneMatch(Metadata::isOurs)) {
            return Optional.of(path + " exists and is not a dowse recording; give " + Setting.NEW_DIRECTORY);
        }
        Optional<Path> stranger = files.stream().filter(file -> !isOurs(file)).findFirst();
        if (stranger.isPresent()) {
            return Optional.of(stranger.get() + " is no part of the recording around it, which therefore cannot be"
                    + " replaced; move it, or give " + Setting.ANOTHER_PATH);
        }
        if (continues()) {
            return Optional.of(
                    path + " holds a recording that has no pieces, and cannot go on; give " + Setting.ANOTHER_PATH);
        }
        if (existing == Existing.REFUSE) {
            return Optional.of(path
                    + (files.isEmpty()
                            ? " exists; " + Setting.REPLACING + " records into it"
                            : " holds a recording; " + Setting.REPLACING + " replaces it")
                    + ", or give " + Setting.ANOTHER_PATH);
        }
        return Files.isWritable(path)
                ? Optional.empty()
                : Optional.of("cannot write in " + path + "; give " + Setting.ANOTHER_PATH);
    }

    private static boolean isOurs(Path file) {
        return FILE.matcher(file.getFileName().toString()).matches()
                && Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS);
    }

    private static boolean isPiece(Path entry) {
        return PIECE.matcher(entry.getFileName().toString()).matches()
                && Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS);
    }

    static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    /** The pieces in a folder, the oldest first. */
    static List<Path> pieces(Path folder) throws IOException {
        return list(folder).stream()
                .filter(Folder::isPiece)
                .sorted(Comparator.comparingInt(piece -> piece.toString().length()))
                .toList();
    }

    /** Makes the directory, or empties it. */
    Path open() throws IOException {
        if (Files.notExists(path, LinkOption.NOFOLLOW_LINKS)) {
            return makeFolder(path);
        }
        check();
        // An empty directory keeps its owner and mode, since it may be a mount point, or shared.
        if (!continues() && !list(path).isEmpty()) {
            for (Path piece : pieces(path)) {
                removePiece(piece);
            }
            removeFiles(path);
            try (Descriptor folder = TrustedLinks.reach(path)) {
                give(Files.setPosixFilePermissions(folder.path().resolve("."), PRIVATE_FOLDER));
            }
        }
        return path;
    }

    Path path() {
        return path;
    }

    /** Removes the recording, and the directory unless it holds anything else. */
    public void delete() throws IOException {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            removePiecesAfter(0);
            removeFiles(path);
            if (list(path).isEmpty()) {
                remove(path);
            }
        }
    }

    /** Removes the pieces after a number, the newest first. */
    void removePiecesAfter(int number) throws IOException {
        for (Path piece : pieces(path).reversed()) {
            if (numberOf(piece) > number) {
                removePiece(piece);
            }
        }
    }

    boolean continues() {
        return existing == Existing.CONTINUE;
    }

    /** The number of the last piece that is there, which must have ended by this time; 0 if there is none. */
    int lastNumber(long nanos) throws IOException {
        List<Path> pieces = pieces(path);
        if (pieces.isEmpty()) {
            return 0;
        }
        if (Pieces.endOf(pieces.getLast()).orElse(0) > nanos) {
            throw new IOException(
                    path + " was recorded before the machine was restarted, and cannot go on; move it away");
        }
        return numberOf(pieces.getLast());
    }

    private static int numberOf(Path piece) {
        return Integer.parseInt(piece.getFileName().toString().replace("piece-", ""));
    }

    AppendedFile.Maker filesIn(Path piece) {
        return name -> name.equals(Layout.METADATA)
                ? new DiskMetadata(this, piece)
                : new DiskStream(this, piece.resolve(name));
    }

    Path makePiece(int number) throws IOException {
        return makeFolder(path.resolve(String.format(Locale.ROOT, "piece-%06d", number)));
    }

    /** Whoever takes finished pieces away may have been first, or have put something of their own in it. */
    void removePiece(Path piece) throws IOException {
        if (isPiece(piece)) {
            removeFiles(piece);
            if (list(piece).isEmpty()) {
                remove(piece);
            }
        }
    }

    /** The metadata goes first, so that what a kill leaves of the rest is not taken for a piece. */
    private static void removeFiles(Path folder) throws IOException {
        for (Path file : list(folder)) {
            if (isOurs(file)) {
                remove(file);
            }
        }
    }

    /** Each change finds its way anew, since whoever owns a folder above may have put a link on that way. */
    private static void remove(Path path) throws IOException {
        try (Descriptor above = TrustedLinks.above(path)) {
            Files.deleteIfExists(above.path().resolve(path.getFileName()));
        }
    }

    private Path makeFolder(Path folder) throws IOException {
        try (Descriptor above = TrustedLinks.above(folder)) {
            Path made = above.path().resolve(folder.getFileName());
            Files.createDirectory(made, PosixFilePermissions.asFileAttribute(PRIVATE_FOLDER));
            try {
                give(made);
            } catch (IOException e) {
                Files.delete(made);
                throw e;
            }
        }
        return folder;
    }

    FileChannel create(Path file) throws IOException {
        try (Descriptor above = TrustedLinks.above(file)) {
            Path made = above.path().resolve(file.getFileName());
            FileChannel channel = FileChannel.open(
                    made,
                    Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE),
                    PosixFilePermissions.asFileAttribute(PRIVATE_FILE));
            try {
                give(made);
            } catch (IOException e) {
                channel.close();
                throw e;
            }
            return channel;
        }
    }

    /**
     * Gives a new file to the owner at once, so that a recording that is cut short has its owner too. Only root can
     * give a file away.
     */
    private void give(Path made) throws IOException {
        if (owner.isPresent()
                && Files.getAttribute(made, "unix:uid", LinkOption.NOFOLLOW_LINKS)
                        .equals(0)) {
            Files.setAttribute(made, "unix:gid", owner.get().gid(), LinkOption.NOFOLLOW_LINKS);
            Files.setAttribute(made, "unix:uid", owner.get().uid(), LinkOption.NOFOLLOW_LINKS);
        }
    }

    /** Java gives only the path for the commonest errors. */
    public static String explain(IOException e) {
        return switch (e) {
            case NoSuchFileException _ -> "No such file or directory";
            case AccessDeniedException _ -> "Permission denied";
            case FileAlreadyExistsException _ -> "File exists";
            case NotDirectoryException _ -> "Not a directory";
            case FileSystemException other when other.getReason() != null -> other.getReason();
            default -> String.valueOf(e.getMessage());
        };
    }
}
