package dev.dowse.output.ctf;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives one piece's events in the order in which they were written, by following each to the stream of the next. */
final class PieceReader implements Closeable {
    private static final long MOST_MEMORY = 192 << 20;

    private final @Nullable StreamReader[] streams = new StreamReader[Layout.MOST_STREAMS];
    private final List<StreamReader> present = new ArrayList<>();
    private final Metadata metadata;

    private int following = Layout.NEXT_BY_NUMBER;
    private long number;
    private long memory;
    private long bytesRead;
    private Ending ending = Ending.NONE;

    PieceReader(Path folder) throws IOException {
        try {
            for (int i = 0; i < streams.length; i++) {
                Path path = folder.resolve(Layout.STREAM + i);
                if (Files.isRegularFile(path)) {
                    present.add(new StreamReader(path));
                    streams[i] = present.getLast();
                }
            }
            // The metadata is read last, so that it has all that the streams need even if they are still growing.
            metadata = Metadata.read(folder.resolve(Layout.METADATA));
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    Description description() {
        return metadata.description();
    }

    /** Why the piece ended, once there are no more events; {@link Ending#NONE} if it was cut short. */
    Ending ending() {
        return ending;
    }

    /** The latest time so far. */
    long time() {
        StreamReader first = streams[0];
        return Math.max(description().pieceNanos(), first == null ? 0 : first.time());
    }

    long bytesRead() {
        return bytesRead;
    }

    /**
     * What to do about torn packets, which other readers refuse. A copy can end in one, as can format 1 after a kill.
     */
    List<String> tears() throws IOException {
        List<String> advice = new ArrayList<>();
        for (StreamReader stream : present) {
            stream.sizeBeforeTear()
                    .ifPresent(size ->
                            advice.add(stream.path + " ends within a packet; once nothing writes to it, 'truncate -s "
                                    + size + "' on it lets other CTF readers open it too"));
        }
        return advice;
    }

    /** Reads the next event. Returns false after the last. */
    boolean next(StoredEvent into) throws IOException {
        StreamReader stream = following < streams.length ? streams[following] : null;
        if (stream == null || stream.isUsedUp()) {
            stream = following == Layout.NEXT_BY_NUMBER ? find() : stream != null && loadEvents(stream) ? stream : null;
        }
        if (stream == null) {
            StreamReader first = streams[0];
            boolean isFinished = first == null
                    ? !metadata.classes().isEmpty()
                    : first.endNanos().isPresent();
            Damage.unless(ending != Ending.NONE || !isFinished, "a stream's file is missing or incomplete");
            return false;
        }
        following = stream.next(metadata.classes(), into);
        number++;
        return true;
    }

    /** Like {@link #next}, but the event before stays valid. */
    boolean nextBeside(StoredEvent into) throws IOException {
        Damage.unless(following < streams.length, "an entry has no exit");
        return next(into);
    }

    private @Nullable StreamReader find() throws IOException {
        for (StreamReader stream : present) {
            while (stream.goesOnAt(number) && load(stream)) {
                if (!stream.isUsedUp()) {
                    return stream;
                }
                ending = stream.ending();
                if (ending != Ending.NONE) {
                    return null;
                }
            }
        }
        for (StreamReader stream : present) {
            stream.checkNext(metadata.uuid());
        }
        return null;
    }

    /** An empty packet fills the rest of a page in which the next event had no room. */
    private boolean loadEvents(StreamReader stream) throws IOException {
        while (stream.isUsedUp()) {
            if (!load(stream)) {
                return false;
            }
        }
        return true;
    }

    private boolean load(StreamReader stream) throws IOException {
        long position = stream.position();
        memory -= stream.memory();
        boolean isWhole = stream.load(number, metadata.uuid());
        memory += stream.memory();
        bytesRead += stream.position() - position;
        Damage.unless(memory <= MOST_MEMORY, "its packets are too large");
        return isWhole;
    }

    @Override
    public void close() throws IOException {
        for (StreamReader stream : present) {
            stream.close();
        }
    }
}
