package dev.dowse.output.ctf;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.Account;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import java.io.Closeable;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Writes events into one piece after another. What becomes of the pieces is left to a subclass. */
public abstract class PieceSink implements EventSink, Closeable {
    /**
     * What a sink is told of its trace.
     *
     * @param clock gives the time on the events' clock, or once the trace has stopped, when it did
     */
    public record Trace(Set<Description.Content> contents, Consumer<String> notices, LongSupplier clock) {}

    static final int MOST_UNWRITTEN = 256 << 10;

    final Trace trace;
    private final Account account = new Account();
    private final long periodNanos;
    private @Nullable Start start;
    private @Nullable Piece piece;
    private Totals written = new Totals(0, 0, 0);
    private boolean isWhole;
    private long mostUnwritten = MOST_UNWRITTEN;
    private long fullAt;
    private long endsAt = Long.MAX_VALUE;

    /** A piece ends at the first event after each multiple of the period, unless that is {@link Bounds#NONE}. */
    PieceSink(Trace trace, long periodNanos) {
        this.trace = trace;
        this.periodNanos = periodNanos;
    }

    /** Makes room for the first piece, and begins it. */
    abstract void open(long nanos) throws IOException;

    /** Ends a piece at one time, and begins the next as of another. {@code wasAsked} is false if it is full or old. */
    abstract void next(PieceWriter old, long ends, long now, boolean wasAsked) throws IOException;

    abstract void finish(PieceWriter last, long ends) throws IOException;

    /**
     * Called after each write, with the piece's size. Gives how many bytes may gather before the next, or ends the
     * recording and throws.
     */
    abstract long allowance(long size) throws IOException;

    /** The totals of what has been recorded. */
    public final Totals totals() {
        return account.totals();
    }

    /**
     * The totals once the trace has broken off: what has reached the files, and a gap unless they were ended in good
     * order.
     */
    public final Totals totalsWritten() {
        return new Totals(written.delivered(), written.lost(), written.gaps() + (isWhole ? 0 : 1));
    }

    /** Ends the present piece as the last, although the trace goes on. */
    final void breakOff(Ending ending, Optional<Event.Lost> gap, long ends) throws IOException {
        Piece last = requireNonNull(piece);
        if (gap.isPresent()) {
            last.events().write(gap.get());
            account.add(gap.get());
        }
        last.file().end(ending, Math.max(ends, last.file().latest()));
        written = totals();
        isWhole = true;
    }

    @Override
    public final void start(Start given) throws IOException {
        start = given;
        open(given.timeNanos());
    }

    final Description describe(int number, long nanos) {
        Start began = requireNonNull(start);
        Instant wallTime = hasProfiles()
                ? Instant.now().minusNanos(trace.clock().getAsLong() - began.timeNanos())
                : began.wallTime();
        return new Description(
                new Start(began.timeNanos(), wallTime, began.samplePeriodNanos()), trace.contents(), number, nanos);
    }

    final boolean hasProfiles() {
        return trace.contents().contains(Description.Content.PROFILES);
    }

    final void begin(AppendedFile.Maker files, Description description, long now, long room) throws IOException {
        piece = Piece.begin(files, description);
        fullAt = room;
        if (periodNanos != Bounds.NONE) {
            endsAt = now + periodNanos - (now - description.start().timeNanos()) % periodNanos;
        }
        flush();
    }

    /** The piece for an event that ended at this time. */
    private Piece pieceFor(long nanos) throws IOException {
        PieceWriter file = requireNonNull(piece).file();
        if (file.isDue(mostUnwritten)) {
            flush();
        }
        if (file.size() >= fullAt || nanos >= endsAt || !file.hasRoomForClasses()) {
            long ends = Math.max(file.latest(), Math.min(nanos, endsAt));
            next(file, ends, Math.max(nanos, ends), false);
        }
        piece.stacks().makeRoom();
        return piece;
    }

    /** Ends the present piece now. */
    public final void rotate() throws IOException {
        PieceWriter file = requireNonNull(piece).file();
        long now = Math.max(file.latest(), trace.clock().getAsLong());
        next(file, Math.max(file.latest(), Math.min(now, endsAt)), now, true);
    }

    @Override
    public final void span(SpanView span) throws IOException {
        pieceFor(span.endNanos()).spans().write(span);
        account.add(span);
    }

    @Override
    public final void nesting(SpanView call) throws IOException {
        pieceFor(0).spans().writeBrace(call);
    }

    @Override
    public final void event(Event event) throws IOException {
        if (event instanceof Event.Notice(String message)) {
            trace.notices().accept(message);
        }
        if (event instanceof Event.Profile interval) {
            // A piece ends just after an interval, since the losses that come next belong to the next.
            requireNonNull(piece).profiles().write(interval);
            pieceFor(interval.endNanos());
        } else {
            pieceFor(event instanceof Event.Described described ? described.endNanos() : 0)
                    .events()
                    .write(event);
        }
        account.add(event);
    }

    @Override
    public final void flush() throws IOException {
        requireNonNull(piece).file().flush();
        written = totals();
        mostUnwritten = allowance(piece.file().size());
    }

    @Override
    public final void end(Totals totals) throws IOException {
        PieceWriter file = requireNonNull(piece).file();
        long stopped = trace.clock().getAsLong();
        finish(file, stopped < Description.END_OF_TIME ? stopped : file.latest());
    }

    /** Without {@link #end}, the last piece is left as one that was cut short. */
    @Override
    public void close() throws IOException {
        if (piece != null) {
            piece.file().close();
        }
    }
}
