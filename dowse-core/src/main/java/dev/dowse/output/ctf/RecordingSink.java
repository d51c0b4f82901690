package dev.dowse.output.ctf;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Event;
import java.io.IOException;
import java.nio.file.Path;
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

    private record Finished(Path path, long size) {}

    /** This many recordings can share the last of a disk, though none knows what the others are about to write. */
    private static final int SHARES = 16;

    /** While its share is far from used up, a busy recording looks at the disk only this often. */
    private static final long LOOK_NANOS = 20_000_000;

    private final Folder folder;
    private final Bounds bounds;
    private final Deque<Finished> finished = new ArrayDeque<>();
    private Path path = Path.of("");
    private @Nullable Disk disk;
    private int number;
    private long finishedSize;
    private long sizeLooked;
    private long timeLooked;

    /** How much the piece may grow before the disk is looked at again. */
    private long unlooked;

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
        number = folder.lastNumber(nanos);
        for (Path piece : Folder.pieces(path)) {
            keep(piece, Pieces.sizeOf(piece));
        }
        beginNext(nanos, nanos);
    }

    private void beginNext(long begins, long now) throws IOException {
        // The last piece stays until there is another, so that the directory is a recording at every moment.
        dropBeyond(Math.max(1, bounds.pieces() - 1));
        number++;
        path = hasPieces() ? folder.makePiece(number) : path;
        long staying = bounds.pieces() == 1 ? 0 : finishedSize;
        long room = Math.min(Bounds.nearly(bounds.pieceBytes()), Bounds.nearly(bounds.bytes()) - staying);
        begin(folder.filesIn(path), describe(number, begins), now, room);
        dropBeyond(bounds.pieces() - 1);
    }

    private void keep(Path piece, long size) {
        finishedSize += size;
        if (bounds.pieces() != Bounds.NONE) {
            finished.add(new Finished(piece, size));
        }
    }

    private void dropBeyond(long count) throws IOException {
        while (finished.size() > count) {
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
        keep(path, old.size() + Layout.PACKET_HEADER);
        boolean drops = finished.size() >= bounds.pieces();
        long staying = finishedSize - (drops ? finished.getFirst().size() : 0);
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
        long now = System.nanoTime();
        if (size > sizeLooked && size < sizeLooked + unlooked && now - timeLooked < LOOK_NANOS) {
            return MOST_UNWRITTEN;
        }
        long room = requireNonNull(disk).room();
        sizeLooked = size;
        timeLooked = now;
        unlooked = room / SHARES - MOST_UNWRITTEN;
        if (room < Layout.PAGE) {
            Event.Lost gap =
                    new Event.Lost("the disk was nearly full, so the recording ends here", OptionalLong.empty());
            breakOff(Ending.STOPPED, Optional.of(gap), 0);
            throw disk.nearlyFull();
        }
        return Math.clamp(room / SHARES, Layout.PAGE, MOST_UNWRITTEN);
    }

    @Override
    public void close() throws IOException {
        try (Disk _ = disk) {
            super.close();
        }
    }
}
