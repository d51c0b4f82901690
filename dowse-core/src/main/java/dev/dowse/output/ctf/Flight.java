package dev.dowse.output.ctf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.Account;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The newest events, as whole pieces in memory, of which the oldest make way. Since each piece has its own classes and
 * stacks, any run of them stands alone. Any thread may use it.
 */
public final class Flight {
    /**
     * How many pieces the events are divided into. A snapshot can therefore hold an eighth more time than was asked
     * for, or an eighth less than there is room for.
     */
    private static final int PIECES = 8;

    private static final long SMALLEST_PIECE = 16 << 10;
    private static final Pattern NUMBER = Pattern.compile("dowse_piece = \\d+;");

    private record Kept(
            Description description, Map<String, MemoryFile> files, long size, long endNanos, Totals totals) {}

    private final long bytes;
    private final long pieceBytes;
    private final long nanos;
    private final Deque<Kept> kept = new ArrayDeque<>();
    private long size;
    private long overwritten;

    /** {@code nanos} can be {@link Bounds#NONE}. */
    public Flight(long bytes, long nanos) {
        this.bytes = bytes;
        this.pieceBytes = Math.max(SMALLEST_PIECE, bytes / PIECES);
        this.nanos = nanos;
    }

    /** A sink for one trace. Several traces can follow each other. */
    public PieceSink sink(PieceSink.Trace trace) {
        return new Sink(trace);
    }

    private synchronized void keep(Kept piece, long now) {
        kept.add(piece);
        size += piece.size();
        while (kept.size() > 1 && (size > bytes || now - kept.getFirst().endNanos() > nanos)) {
            Kept oldest = kept.removeFirst();
            size -= oldest.size();
            overwritten += oldest.totals().delivered() + oldest.totals().lost();
        }
    }

    /** Writes the pieces that have ended, after a note of why, and keeps them. */
    public Totals copyTo(Folder folder, String reason) throws IOException {
        List<Kept> pieces;
        long before;
        synchronized (this) {
            pieces = List.copyOf(kept);
            before = overwritten;
        }
        String note = "a snapshot: " + reason + (before == 0 ? "" : "; " + before + " earlier events were overwritten");
        return write(folder, Optional.of(new Event.Notice(note)), pieces);
    }

    /** Writes the pieces that have ended, with the overwritten events as a loss, and forgets them. */
    public synchronized Totals moveTo(Folder folder) throws IOException {
        Optional<Event> loss = overwritten == 0
                ? Optional.empty()
                : Optional.of(new Event.Lost(
                        "they were overwritten; raise " + Setting.FLIGHT_SIZE + ", or rotate sooner",
                        OptionalLong.of(overwritten)));
        Totals totals = write(folder, loss, List.copyOf(kept));
        kept.clear();
        size = overwritten = 0;
        return totals;
    }

    public synchronized boolean isEmpty() {
        return kept.isEmpty();
    }

    /** Writes pieces to a folder. If it fails, it takes away all that it has written. */
    private static Totals write(Folder folder, Optional<Event> preface, List<Kept> pieces) throws IOException {
        if (pieces.isEmpty()) {
            return new Totals(0, 0, 0);
        }
        boolean isNew = Files.notExists(folder.path(), LinkOption.NOFOLLOW_LINKS);
        folder.open();
        int last = folder.lastNumber(pieces.getLast().endNanos());
        try (Disk disk = new Disk(folder.path())) {
            // Each file's last page counts in full, as does each directory, and the preface takes three.
            disk.require(3L * Layout.PAGE
                    + pieces.stream()
                            .mapToLong(piece -> piece.size() + (piece.files().size() + 1L) * Layout.PAGE)
                            .sum());
            return writeAfter(last, folder, preface, pieces);
        } catch (IOException e) {
            try {
                if (isNew) {
                    folder.delete();
                } else {
                    folder.removePiecesAfter(last);
                }
            } catch (IOException also) {
                e.addSuppressed(also);
            }
            throw e;
        }
    }

    private static Totals writeAfter(int last, Folder folder, Optional<Event> preface, List<Kept> pieces)
            throws IOException {
        Account account = new Account();
        Description first = pieces.getFirst().description();
        int number = last;
        if (preface.isPresent()) {
            number++;
            Piece piece = Piece.begin(
                    folder.filesIn(folder.makePiece(number)),
                    new Description(first.start(), first.contents(), number, first.pieceNanos()));
            try (PieceWriter file = piece.file()) {
                piece.events().write(preface.get());
                file.end(Ending.ROTATED, first.pieceNanos());
            }
            account.add(preface.get());
        }
        for (int i = 0; i < pieces.size(); i++) {
            // If a kill comes between two pieces, readers are to know that one is missing.
            copy(pieces.get(i), folder, ++number, i < pieces.size() - 1 ? Ending.ROTATED : Ending.STOPPED);
            account.add(pieces.get(i).totals());
        }
        return account.totals();
    }

    /** The metadata comes last, since readers pass over a piece that has none. */
    private static void copy(Kept piece, Folder folder, int number, Ending ending) throws IOException {
        AppendedFile.Maker files = folder.filesIn(folder.makePiece(number));
        for (Map.Entry<String, MemoryFile> file : piece.files().entrySet()) {
            if (!file.getKey().equals(Layout.METADATA)) {
                try (AppendedFile copy = files.create(file.getKey())) {
                    file.getValue().copyTo(copy, ending);
                }
            }
        }
        String metadata =
                new String(requireNonNull(piece.files().get(Layout.METADATA)).bytes(), UTF_8);
        String renumbered = NUMBER.matcher(metadata).replaceFirst("dowse_piece = " + number + ";");
        try (AppendedFile copy = files.create(Layout.METADATA)) {
            copy.appendWhole(ByteBuffer.wrap(renumbered.getBytes(UTF_8)));
        }
    }

    private final class Sink extends PieceSink {
        private Map<String, MemoryFile> files = Map.of();
        private @Nullable Description description;
        private Totals before = new Totals(0, 0, 0);

        Sink(Trace trace) {
            super(trace, nanos == Bounds.NONE ? Bounds.NONE : nanos / PIECES);
        }

        @Override
        void open(long now) throws IOException {
            Map<String, MemoryFile> fresh = new LinkedHashMap<>();
            files = fresh;
            description = describe(1, now);
            begin(name -> fresh.computeIfAbsent(name, _ -> new MemoryFile()), description, now, pieceBytes);
        }

        @Override
        void next(PieceWriter old, long ends, long now, boolean wasAsked) throws IOException {
            // An empty piece would only push events out.
            if (!old.isEmpty() || isEmpty()) {
                end(old, ends, now);
            }
            open(now);
        }

        @Override
        void finish(PieceWriter last, long ends) throws IOException {
            end(last, ends, ends);
        }

        @Override
        long allowance(long size) {
            return MOST_UNWRITTEN;
        }

        private void end(PieceWriter file, long ends, long now) throws IOException {
            file.end(Ending.STOPPED, ends);
            Totals all = totals();
            Totals own = new Totals(
                    all.delivered() - before.delivered(), all.lost() - before.lost(), all.gaps() - before.gaps());
            before = all;
            keep(new Kept(requireNonNull(description), files, file.size(), ends, own), now);
        }
    }
}
