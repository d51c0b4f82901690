package dev.dowse.output.ctf;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Event;
import dev.dowse.event.stream.EventSink;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Reads a recording from start to end, a step at a time, in constant memory. Where a piece is cut short or damaged, it
 * gives a gap and goes on with the next.
 */
public final class Playback implements Closeable {

    private final Pieces pieces;
    private final Deque<Event> due = new ArrayDeque<>();
    private final Cursor cursor = new Cursor();
    private final StoredEvent entry = new StoredEvent(cursor);
    private final StoredEvent exit = new StoredEvent(cursor);
    private final RecordedSpan span = new RecordedSpan(entry);

    private @Nullable PieceReader piece;
    private StackReader stacks = new StackReader();
    private ProfileReader profiles = new ProfileReader();
    private int opened;
    /** The number of the piece before the next; negative while that is not known. */
    private int lastNumber;

    private long latest;
    private long bytesBefore;
    private long unknown;
    private @Nullable String damage;

    /** {@code first} is the index of the piece to begin with. */
    public Playback(Pieces pieces, int first) {
        this.pieces = pieces;
        this.opened = first;
        this.latest = pieces.description().pieceNanos();
        this.lastNumber = first == 0 ? pieces.description().piece() - 1 : Integer.MIN_VALUE;
    }

    /** The latest time that has been read. */
    public long latestNanos() {
        return Math.max(latest, piece == null ? 0 : translate(piece.time()));
    }

    private long translate(long nanos) {
        return pieces.description().translate(nanos, requireNonNull(piece).description());
    }

    public long bytesRead() {
        return bytesBefore + (piece == null ? 0 : piece.bytesRead());
    }

    /** The first damage that was met, as a message with the next step. */
    public Optional<String> damage() {
        return Optional.ofNullable(damage);
    }

    /** Gives the sink one event at most. False after the last. It throws only what the sink does. */
    public boolean step(EventSink sink) throws IOException {
        if (!due.isEmpty()) {
            sink.event(due.remove());
            return true;
        }
        if (piece == null && opened == pieces.paths().size()) {
            return false;
        }
        boolean isSpan = false;
        try {
            isSpan = read(piece == null ? open() : piece);
        } catch (IOException e) {
            fail(e);
        }
        if (isSpan && entry.kind() == ClassKind.CALL_BRACE) {
            sink.nesting(span);
        } else if (isSpan) {
            sink.span(span);
        }
        return true;
    }

    private PieceReader open() throws IOException {
        PieceReader next = new PieceReader(pieces.paths().get(opened++));
        piece = next;
        stacks = new StackReader();
        profiles = new ProfileReader();
        int number = next.description().piece();
        if (lastNumber >= 0 && number > lastNumber + 1) {
            gap(
                    number == lastNumber + 2
                            ? "piece " + (number - 1) + " of the recording is missing"
                            : "pieces " + (lastNumber + 1) + " to " + (number - 1) + " of the recording are missing");
        }
        lastNumber = number;
        return next;
    }

    /** Reads one event, and returns true if it is a span. Any other event becomes due. */
    private boolean read(PieceReader from) throws IOException {
        if (!due.isEmpty()) {
            return false;
        }
        if (!from.next(entry)) {
            finish(from.ending());
            return false;
        }
        ClassKind kind = entry.kind();
        if (kind.span == null) {
            readOther(kind);
            return false;
        }
        Damage.unless(kind != ClassKind.SYSCALL_EXIT && kind != ClassKind.CALL_EXIT, "an exit has no entry");
        boolean hasExit = kind.exit() != null && entry.unfinished == null;
        if (hasExit && !from.nextBeside(exit)) {
            finish(Ending.NONE);
            return false;
        }
        Damage.unless(!hasExit || exit.kind() == kind.exit(), "an entry has no exit");
        span.point(hasExit ? exit : null, stacks.get(entry.stack));
        return true;
    }

    private void readOther(ClassKind kind) throws Damage {
        switch (kind) {
            case FRAME -> stacks.defineFrame(entry);
            case STACK -> stacks.defineStack(entry);
            case WORKLOAD -> profiles.defineWorkload(entry);
            case PROFILE_ROW -> profiles.addRow(entry, stacks);
            case PROFILE -> due.add(profiles.finish(entry, translate(entry.timeNanos())));
            case UNKNOWN -> unknown++;
            default -> due.add(EventReader.read(entry, stacks));
        }
    }

    private void finish(Ending ending) throws IOException {
        boolean lacksNext = ending == Ending.ROTATED
                && opened == pieces.paths().size()
                && !pieces.paths().getLast().equals(pieces.folder());
        if (ending == Ending.NONE || lacksNext) {
            gap("the recording was cut short");
            requireNonNull(piece).tears().forEach(advice -> due.add(new Event.Notice(advice)));
            due.add(new Event.Notice(pieces.paths().get(opened - 1)
                    + " was cut short, by a kill or a full disk, or is still being written; all before that was read"));
        } else if (ending == Ending.SIZE_LIMIT) {
            due.add(new Event.Notice("the recording ends where it reached its size limit"));
        }
        close();
        if (unknown > 0 && opened == pieces.paths().size()) {
            due.add(new Event.Notice(
                    unknown == 1
                            ? "1 event is of a kind that only a newer dowse knows, and is left out"
                            : unknown + " events are of kinds that only a newer dowse knows, and are left out"));
        }
    }

    private void fail(IOException e) throws IOException {
        Path path = pieces.paths().get(opened - 1);
        lastNumber += piece == null ? 1 : 0;
        gap("the recording is damaged");
        if (damage == null) {
            damage = (e instanceof Damage ? path + " is damaged: " : "cannot read all of " + path + ": ")
                    + Folder.explain(e) + "; the output has what could be read";
        }
        close();
    }

    private void gap(String reason) {
        due.add(new Event.Lost(reason, OptionalLong.empty()));
    }

    @Override
    public void close() throws IOException {
        latest = latestNanos();
        bytesBefore = bytesRead();
        try (PieceReader _ = piece) {
            piece = null;
        }
    }
}
