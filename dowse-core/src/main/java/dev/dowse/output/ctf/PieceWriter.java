package dev.dowse.output.ctf;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Origin;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Writes one CTF trace: its metadata, which grows as classes are met, and its streams.
 *
 * <p>A span is known only when it ends, so its entry comes late, and time must not go back within a stream. Each event
 * therefore goes to the first stream that has not passed its time, which takes as many streams as spans lie within each
 * other. Each also names the stream of the next, so a reader has their first order without sorting.
 */
final class PieceWriter implements Closeable {
    private static final long LONGEST_UNWRITTEN_NANOS = 250_000_000;
    private static final Label NO_THREAD = new Label("");

    private final AppendedFile.Maker files;
    private final UUID uuid;
    private final MetadataWriter metadata;
    private final List<StreamWriter> streams = new ArrayList<>();
    private final Subjects subjects = new Subjects();
    private final Encoder encoder = new Encoder();
    private final StreamWriter first;

    private Subjects.Classes current = subjects.of(EventClass.Subject.of(ClassKind.NOTICE));
    private long timestamp;
    private @Nullable StreamWriter previous;
    private int classCount;
    private long events;
    private long size;
    private long sizeWritten;
    private long timeWritten;

    PieceWriter(AppendedFile.Maker files, Description description) throws IOException {
        SplittableRandom random = new SplittableRandom();
        this.files = files;
        this.uuid = new UUID(random.nextLong(), random.nextLong());
        this.metadata = new MetadataWriter(files.create(Layout.METADATA));
        this.timeWritten = description.pieceNanos();
        try {
            size += metadata.declare(Tsdl.preamble(uuid, description.clockOffsetNanos(), description.environment()));
            metadata.write();
            first = addStream(description.pieceNanos());
            // Other readers count losses from one packet to the next.
            writeEmpty(Ending.NONE, 0);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    /** The piece's size in bytes, with what has yet to be written. */
    long size() {
        return size;
    }

    boolean isEmpty() {
        return events == 0;
    }

    boolean hasRoomForClasses() {
        return metadata.file.size() < Layout.LARGEST_METADATA / 4 * 3;
    }

    long latest() {
        return first.time();
    }

    /** Begins an event that happened at {@code nanos}, and is to stand at {@code standsAt} if that is later. */
    Encoder begin(ClassKind kind, SpanView span, long nanos, long standsAt) {
        current = subjects.of(kind, span);
        encoder.begin(current.root(), span.pid(), span.tid(), span.cpu(), span.comm());
        return placed(nanos, standsAt);
    }

    /** Begins the exit of the entry that was added last. */
    Encoder beginExit(long nanos) {
        current = requireNonNull(current.exit());
        encoder.beginInSameThread(current.root());
        return placed(nanos, nanos);
    }

    Encoder begin(EventClass.Subject subject, Origin origin, long standsAt) {
        current = subjects.of(subject);
        encoder.begin(current.root(), origin.pid(), origin.tid(), origin.cpu(), new Label(origin.comm()));
        return placed(origin.timeNanos(), standsAt);
    }

    /** Begins an event that has no thread, and no time of its own. */
    Encoder begin(ClassKind kind) {
        current = subjects.of(EventClass.Subject.of(kind));
        encoder.begin(current.root(), 0, 0, 0, NO_THREAD);
        return placed(latest(), 0).fields();
    }

    private Encoder placed(long nanos, long standsAt) {
        long earliest =
                streams.size() < Layout.MOST_STREAMS ? 0 : streams.getLast().time();
        timestamp = Math.max(nanos, Math.max(standsAt, earliest));
        if (timestamp > nanos) {
            encoder.extra(Extra.EARLY_NS).unsigned(timestamp - nanos);
        }
        return encoder;
    }

    /** Ends the event, and gives the size of its body. */
    int add() throws IOException {
        ClassShape shape = encoder.shape();
        if (shape.classId < 0) {
            shape.classId = classCount++;
            EventClass type = shape.toClass(current.subject());
            size += metadata.declare("\n" + ClassLine.of(type) + Tsdl.of(type));
        }
        int number = 0;
        while (number < streams.size() && streams.get(number).time() > timestamp) {
            number++;
        }
        StreamWriter stream = number < streams.size() ? streams.get(number) : addStream(timestamp);
        if (previous != null) {
            previous.link(number);
        }
        size += stream.add(events++, shape.classId, timestamp, encoder.body(), encoder.size());
        previous = stream;
        return encoder.size();
    }

    private StreamWriter addStream(long nanos) throws IOException {
        streams.add(new StreamWriter(files.create(Layout.STREAM + streams.size()), uuid, nanos));
        return streams.getLast();
    }

    /** The first stream carries the count, since that is where an event with no time goes. */
    void countLost(long count) {
        first.countLost(count);
    }

    boolean isDue(long mostUnwritten) {
        return size - sizeWritten >= mostUnwritten || latest() - timeWritten > LONGEST_UNWRITTEN_NANOS;
    }

    /** Writes what is buffered. Never call it between an entry and its exit. */
    void flush() throws IOException {
        metadata.write();
        if (previous != null) {
            previous.link(Layout.NEXT_BY_NUMBER);
            previous = null;
            for (StreamWriter stream : streams) {
                if (!stream.isEmpty()) {
                    size += stream.write(Ending.NONE, 0);
                }
            }
        }
        sizeWritten = size;
        timeWritten = latest();
    }

    void end(Ending ending, long nanos) throws IOException {
        flush();
        writeEmpty(ending, nanos);
        close();
    }

    private void writeEmpty(Ending ending, long nanos) throws IOException {
        StreamWriter stream = streams.getFirst();
        // What was open when tracing stopped is reported a little later.
        stream.begin(events, Math.max(nanos, stream.time()));
        size += Layout.PACKET_HEADER + stream.write(ending, nanos);
    }

    @Override
    public void close() throws IOException {
        try (metadata.file) {
            for (StreamWriter stream : streams) {
                stream.file.close();
            }
        }
    }
}
