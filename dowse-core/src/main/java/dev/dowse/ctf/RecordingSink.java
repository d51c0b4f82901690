package dev.dowse.ctf;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.stream.Account;
import dev.dowse.stream.EventSink;
import dev.dowse.stream.Origins;
import dev.dowse.stream.SpanView;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Writes a recording, in pieces if it rotates. What it has written when it fails, or is killed, can be read. */
public final class RecordingSink implements EventSink, Closeable {
    /** The recording has reached its limit, and has been ended in good order. */
    public static final class Full extends IOException {
        private static final long serialVersionUID = 1;
    }

    private record Piece(Path path, PieceWriter file, StackWriter stacks, SpanWriter spans, EventWriter events) {}

    private record Finished(Path path, long size) {}

    private final Folder folder;
    private final Bounds bounds;
    private final Set<Description.Content> contents;
    private final Consumer<String> notices;
    private final LongSupplier stopNanos;
    private final Account account = new Account();
    private final Deque<Finished> finished = new ArrayDeque<>();

    private @Nullable Description description;
    private @Nullable Piece piece;

    private long finishedSize;
    private long pieceFullAt;
    private long pieceEndsAt = Long.MAX_VALUE;

    /** {@code stopNanos} is asked at the end when the trace stopped. */
    public RecordingSink(
            Folder folder,
            Bounds bounds,
            Set<Description.Content> contents,
            Consumer<String> notices,
            LongSupplier stopNanos) {
        this.stopNanos = stopNanos;
        this.folder = folder;
        this.bounds = bounds;
        this.contents = contents;
        this.notices = notices;
    }

    /** Of what has been recorded. */
    public Totals totals() {
        return account.totals();
    }

    @Override
    public void start(Start start) throws IOException {
        description = new Description(start, contents, 1, start.timeNanos());
        Path path = folder.open();
        begin(bounds.rotates() ? folder.makePiece(1) : path, start.timeNanos());
    }

    private Piece begin(Path path, long now) throws IOException {
        PieceWriter file = new PieceWriter(folder, path, requireNonNull(description));
        StackWriter stacks = new StackWriter(file);
        piece = new Piece(path, file, stacks, new SpanWriter(file, stacks), new EventWriter(file, stacks));
        pieceFullAt = Math.min(Bounds.nearly(bounds.pieceBytes()), Bounds.nearly(bounds.bytes()) - finishedSize);
        if (bounds.pieceNanos() != Bounds.NONE) {
            pieceEndsAt = now + bounds.pieceNanos() - (now - description.start().timeNanos()) % bounds.pieceNanos();
        }
        return piece;
    }

    /** The piece for an event that ended at this time. */
    private Piece pieceFor(long nanos) throws IOException {
        Piece current = requireNonNull(piece);
        current.file().flushIfDue();
        if (current.file().size() >= pieceFullAt
                || nanos >= pieceEndsAt
                || !current.file().hasRoomForClasses()) {
            return rotate(current, nanos);
        }
        current.stacks().makeRoom();
        return current;
    }

    private Piece rotate(Piece old, long nanos) throws IOException {
        long ends = Math.max(old.file().latest(), Math.min(nanos, pieceEndsAt));
        finished.add(new Finished(old.path(), old.file().size() + Layout.PACKET_HEADER));
        finishedSize += finished.getLast().size();
        boolean drops = finished.size() >= bounds.pieces();
        long staying = finishedSize - (drops ? finished.getFirst().size() : 0);
        if (!bounds.rotates() || staying >= Bounds.nearly(bounds.bytes())) {
            old.file().end(Ending.SIZE_LIMIT, ends);

            throw new Full();
        }
        old.file().end(Ending.ROTATED, ends);
        if (drops) {
            folder.removePiece(finished.removeFirst().path());
        } else if (bounds.pieces() == Bounds.NONE) {
            finished.clear();
        }
        finishedSize = staying;
        description = requireNonNull(description).next(ends);
        return begin(folder.makePiece(description.piece()), Math.max(nanos, ends));
    }

    @Override
    public void span(SpanView span) throws IOException {
        pieceFor(span.endNanos()).spans().write(span);
        account.add(span);
    }

    @Override
    public void nesting(SpanView call) throws IOException {
        pieceFor(0).spans().writeBrace(call);
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Notice(String message)) {
            notices.accept(message);
        }
        pieceFor(Origins.endNanos(event).orElse(0)).events().write(event);
        account.add(event);
    }

    @Override
    public void flush() throws IOException {
        requireNonNull(piece).file().flush();
    }

    @Override
    public void end(Totals totals) throws IOException {
        PieceWriter file = requireNonNull(piece).file();
        long stopped = stopNanos.getAsLong();
        file.end(Ending.STOPPED, stopped < Description.END_OF_TIME ? stopped : file.latest());
    }

    /** Without {@link #end}, the recording is left as one that was cut short. */
    @Override
    public void close() throws IOException {
        if (piece != null) {
            piece.file().close();
        }
    }
}
