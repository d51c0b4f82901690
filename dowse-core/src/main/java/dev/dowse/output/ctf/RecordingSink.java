package dev.dowse.output.ctf;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Event;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Writes a recording, in pieces if it rotates. What it has written when it fails, or is killed, can be read. It fails
 * by itself, with a gap, before its {@link Disk} is full.
 */
public final class RecordingSink extends PieceSink {
    /** The recording has reached its limit, and has been ended in good order. */
    public static final class Full extends IOException {
        private static final long serialVersionUID = 1;
    }

    private record Finished(Path path, long size, Instant ended) {}

    private final Folder folder;
    private final Bounds bounds;
    private final Deque<Finished> finished = new ArrayDeque<>();
    private Path path = Path.of("");
    private @Nullable Disk disk;
    private int number;
    private long finishedSize;

    public RecordingSink(Folder folder, Bounds bounds, Trace trace) {
        super(trace, bounds.pieceNanos());
        this.folder = folder;
        this.bounds = bounds;
    }

    private boolean hasPieces() {
        return bounds.rotates() || folder.continues();
    }

    @Override
    void open(long nanos) throws IOException {
        path = folder.open();
        disk = new Disk(path);
        number = folder.lastNumber(hasProfiles() ? Long.MAX_VALUE : nanos);
        for (Path piece : Folder.pieces(path)) {
            keep(piece, Pieces.sizeOf(piece), Pieces.lastWritten(piece));
        }
        beginNext(nanos, nanos);
    }

    private void beginNext(long begins, long now) throws IOException {
        // The last piece stays until there is another, so that the directory is a recording at every moment.
        dropOldest(1);
        number++;
        path = hasPieces() ? folder.makePiece(number) : path;
        long staying = bounds.kept().pieces() == 1 ? 0 : finishedSize;
        long room = Math.min(Bounds.nearly(bounds.pieceBytes()), Bounds.nearly(bounds.bytes()) - staying);
        begin(folder.filesIn(path), describe(number, begins), now, room);
        dropOldest(0);
    }

    private void keep(Path piece, long size, Instant ended) {
        finishedSize += size;
        if (!bounds.kept().equals(Bounds.Kept.ALL)) {
            finished.add(new Finished(piece, size, ended));
        }
    }

    /** Whether the oldest piece has to go, for the sake of one that is about to be filled. */
    private boolean hasTooMany() {
        Bounds.Kept kept = bounds.kept();
        return !finished.isEmpty()
                && (finished.size() >= kept.pieces()
                        || (kept.bytes() != Bounds.NONE && finishedSize > kept.bytes() - bounds.pieceBytes())
                        || finished.getFirst().ended().plusNanos(kept.nanos()).isBefore(Instant.now()));
    }

    private void dropOldest(int leaving) throws IOException {
        while (finished.size() > leaving && hasTooMany()) {
            finishedSize -= finished.getFirst().size();
            folder.removePiece(finished.removeFirst().path());
        }
    }

    @Override
    void next(PieceWriter old, long ends, long now, boolean wasAsked) throws IOException {
        if (wasAsked && !hasPieces()) {
            return;
        }
        flush();
        keep(path, old.size() + Layout.PACKET_HEADER, Instant.now());
        long staying = finishedSize - (hasTooMany() ? finished.getFirst().size() : 0);
        if (!hasPieces() || staying >= Bounds.nearly(bounds.bytes())) {
            breakOff(Ending.SIZE_LIMIT, Optional.empty(), ends);
            throw new Full();
        }
        old.end(Ending.ROTATED, ends);
        beginNext(ends, now);
    }

    @Override
    void finish(PieceWriter last, long ends) throws IOException {
        last.end(Ending.STOPPED, ends);
    }

    @Override
    long allowance(long size) throws IOException {
        long share = requireNonNull(disk).share(size, MOST_UNWRITTEN);
        if (share == 0) {
            Event.Lost gap =
                    new Event.Lost("the disk was nearly full, so the recording ends here", OptionalLong.empty());
            breakOff(Ending.STOPPED, Optional.of(gap), 0);
            throw disk.nearlyFull();
        }
        return share;
    }

    @Override
    public void close() throws IOException {
        try (Disk _ = disk) {
            super.close();
        }
    }
}
