package dev.dowse.output.ctf;

import dev.dowse.wording.Setting;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * The pieces of a recording, the oldest first. A recording that did not rotate is one piece.
 *
 * @param description the first piece's
 * @param endNanos empty if the recording was cut short
 * @param bytes the size of all their streams
 */
public record Pieces(Path folder, List<Path> paths, Description description, OptionalLong endNanos, long bytes) {
    /** Throws, with the next step in its message, unless the folder is a recording that this release can read. */
    public static Pieces in(Path given) throws IOException {
        Path folder = onlyOneIn(given);
        List<Path> paths;
        Map<String, String> settings;
        OptionalLong end = OptionalLong.empty();
        long bytes = 0;
        try {
            paths = find(folder);
            settings = paths.isEmpty()
                    ? Map.of()
                    : Metadata.settings(paths.getFirst().resolve(Layout.METADATA));
            for (Path piece : paths) {
                bytes += sizeOf(piece);
            }
            end = paths.isEmpty() ? end : endOf(paths.getLast());
        } catch (IOException e) {
            String advice = e instanceof AccessDeniedException
                    ? "a recording is private to the user who made it"
                    : "give the directory that " + Setting.RECORDER + " made";
            throw new IOException("cannot read " + folder + ": " + Folder.explain(e) + "; " + advice, e);
        }
        String version = settings.getOrDefault(Description.FORMAT, "");
        if (!version.matches("[1-9]\\d{0,8}")) {
            throw new IOException(folder + " is not a dowse recording: "
                    + (paths.isEmpty()
                            ? "it has no metadata; give the directory that " + Setting.RECORDER + " made"
                            : "its metadata is another program's, or is damaged; babeltrace2 reads other CTF traces"));
        }
        if (Integer.parseInt(version) > Layout.VERSION) {
            throw new IOException(folder + " has format version " + version + ", and this dowse reads up to version "
                    + Layout.VERSION + "; use a newer dowse");
        }
        try {
            Description first = Description.of(settings);
            if (end.isPresent() && first.has(Description.Content.PROFILES)) {
                end = OptionalLong.of(first.translate(
                        end.getAsLong(), describe(paths.getLast()).orElse(first)));
            }
            return new Pieces(folder, paths, first, end, bytes);
        } catch (Damage e) {
            throw new IOException(
                    folder + " is damaged: " + e.getMessage() + "; copy it again from where it was made", e);
        }
    }

    /** Empty for a piece that is damaged, which reading it then reports. */
    private static Optional<Description> describe(Path piece) {
        try {
            return Optional.of(Description.of(Metadata.settings(piece.resolve(Layout.METADATA))));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** The index of the last piece that had begun by a time, or of an earlier one. It looks at only a few. */
    public int indexAt(long nanos) {
        int low = 0;
        for (int high = paths.size() - 1; low < high; ) {
            int middle = (low + high + 1) >>> 1;
            if (describe(paths.get(middle))
                    .filter(piece -> description.translate(piece.pieceNanos(), piece) <= nanos)
                    .isPresent()) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    /** When the recording ends. For one that was cut short, or goes on, that takes reading its last piece. */
    public long findEnd() throws IOException {
        if (endNanos.isPresent()) {
            return endNanos.getAsLong();
        }
        try (PieceReader last = new PieceReader(paths.getLast())) {
            StoredEvent event = new StoredEvent(new Cursor());
            try {
                while (last.next(event)) {
                    // Only its time is wanted.
                }
            } catch (Damage e) {
                // A reading ends here too, and reports it.
            }
            return description.translate(last.time(), last.description());
        }
    }

    /** A session has a recording for each channel, and for each snapshot. */
    private static Path onlyOneIn(Path folder) throws IOException {
        List<Path> found;
        try {
            found = below(folder, 2);
        } catch (IOException e) {
            // Reading the folder itself says why.
            return folder;
        }
        if (found.size() > 1) {
            throw new IOException(
                    folder + " holds " + found.size() + " recordings; name one, such as " + found.getLast());
        }
        return found.isEmpty() ? folder : found.getFirst();
    }

    private static List<Path> below(Path folder, int levels) throws IOException {
        if (!find(folder).isEmpty()) {
            return List.of(folder);
        }
        List<Path> found = new ArrayList<>();
        for (Path entry : levels == 0 ? List.<Path>of() : Folder.list(folder)) {
            if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                found.addAll(below(entry, levels - 1));
            }
        }
        return found;
    }

    /** A piece without metadata was being made or removed when the recording was cut short. */
    private static List<Path> find(Path folder) throws IOException {
        List<Path> found = new ArrayList<>();
        List<Path> pieces = Folder.pieces(folder);
        for (Path piece : pieces.isEmpty() ? List.of(folder) : pieces) {
            Path metadata = piece.resolve(Layout.METADATA);
            if (!Files.notExists(metadata)) {
                BasicFileAttributes file = Files.readAttributes(metadata, BasicFileAttributes.class);
                if (file.isRegularFile() && file.size() > 0) {
                    found.add(piece);
                }
            }
        }
        return found;
    }

    static OptionalLong endOf(Path piece) throws IOException {
        Path first = piece.resolve(Layout.STREAM + 0);
        if (!Files.isRegularFile(first)) {
            return OptionalLong.empty();
        }
        try (StreamReader stream = new StreamReader(first)) {
            return stream.endNanos();
        }
    }

    static Instant lastWritten(Path piece) throws IOException {
        Path first = piece.resolve(Layout.STREAM + 0);
        return Files.getLastModifiedTime(Files.exists(first) ? first : piece).toInstant();
    }

    static long sizeOf(Path piece) throws IOException {
        try (Stream<Path> files = Files.list(piece)) {
            return files.filter(file -> file.getFileName().toString().startsWith(Layout.STREAM))
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }
}
