package dev.dowse;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.output.ctf.Bounds;
import dev.dowse.output.ctf.Description;
import dev.dowse.output.ctf.Folder;
import dev.dowse.output.ctf.PieceSink;
import dev.dowse.output.ctf.RecordingSink;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/**
 * Where {@link Tracer#recordTo} writes a recording, and how far that may grow. It is immutable. A setting that is out
 * of range throws {@link RequestException} at once. Whatever its limits, a recording leaves a tenth of its disk free,
 * or 256M if that is less: there it ends with a gap, and an {@link IOException}.
 *
 * {@snippet :
 * Recorder recorder = Recorder.to(Path.of("capture")).withRotation(Duration.ofMinutes(1)).withKeptPieces(10);
 * recorder.check();
 * try (Tracer tracer = Tracer.attach(request)) {
 *     tracer.recordTo(recorder);
 * }
 * }
 */
public final class Recorder {
    private static final long LEAST_BYTES = 64 << 10;
    private static final int KEPT_PARTS = 16;
    private static final Duration LEAST_TIME = Duration.ofMillis(100);

    private final Path path;
    private final Folder.Existing existing;
    private final Optional<Folder.Owner> owner;
    private final Bounds bounds;
    private final Consumer<String> notices;

    private Recorder(
            Path path,
            Folder.Existing existing,
            Optional<Folder.Owner> owner,
            Bounds bounds,
            Consumer<String> notices) {
        this.path = path;
        this.existing = existing;
        this.owner = owner;
        this.bounds = bounds;
        this.notices = notices;
    }

    /** Records to a directory that does not exist yet. It and its files will be private to their owner. */
    public static Recorder to(Path directory) {
        return new Recorder(directory, Folder.Existing.REFUSE, Optional.empty(), Bounds.UNBOUNDED, Output::log);
    }

    /**
     * Lets the directory exist, if it is empty or holds nothing but a recording. The old recording is removed when the
     * new one starts.
     */
    public Recorder replacing() {
        return new Recorder(path, Folder.Existing.REPLACE, owner, bounds, notices);
    }

    /** Writes the recording in pieces, which follow any that the directory already holds. */
    public Recorder continuing() {
        return new Recorder(path, Folder.Existing.CONTINUE, owner, bounds, notices);
    }

    /** Sets whom the recording belongs to, if root makes it. */
    public Recorder withOwner(int uid, int gid) {
        return new Recorder(path, existing, Optional.of(new Folder.Owner(uid, gid)), bounds, notices);
    }

    /** Stops the trace before the recording, with all the pieces that are kept, is larger than this. */
    public Recorder withMaxSize(long bytes) {
        return with(new Bounds(checked("size limit", bytes), bounds.pieceBytes(), bounds.pieceNanos(), bounds.kept()));
    }

    /** Begins a new piece before one is larger than this. Each piece is a recording of its own. */
    public Recorder withRotation(long bytes) {
        return with(new Bounds(bounds.bytes(), checked("size of a piece", bytes), bounds.pieceNanos(), bounds.kept()));
    }

    /** Begins a new piece at the first event after each multiple of this time. */
    public Recorder withRotation(Duration period) {
        if (period.compareTo(LEAST_TIME) < 0 || period.toDays() >= 36_500) {
            throw new RequestException("the time of a piece must be at least 100ms, and under 100 years");
        }
        return with(new Bounds(bounds.bytes(), bounds.pieceBytes(), period.toNanos(), bounds.kept()));
    }

    /** Removes the oldest pieces, so that there are never more than this, with the one that is being written. */
    public Recorder withKeptPieces(int count) {
        if (count < 1) {
            throw new RequestException("the number of pieces to keep is " + count + "; give 1 or more");
        }
        return with(new Bounds.Kept(count, bounds.kept().bytes(), bounds.kept().nanos()));
    }

    /** Removes the oldest pieces, so that all of them stay below this size. No piece is more than a sixteenth of it. */
    public Recorder withKeptSize(long bytes) {
        if (bytes < KEPT_PARTS * LEAST_BYTES) {
            throw new RequestException("the size to keep is " + bytes + " bytes; give 1M or more");
        }
        return with(new Bounds.Kept(bounds.kept().pieces(), bytes, bounds.kept().nanos()));
    }

    /** As each piece begins, removes those that ended longer ago than this. */
    public Recorder withKeptTime(Duration age) {
        if (!age.isPositive() || age.toDays() >= 36_500) {
            throw new RequestException("the time to keep must be above zero and under 100 years");
        }
        return with(new Bounds.Kept(bounds.kept().pieces(), bounds.kept().bytes(), age.toNanos()));
    }

    private Recorder with(Bounds.Kept kept) {
        return with(new Bounds(bounds.bytes(), bounds.pieceBytes(), bounds.pieceNanos(), kept));
    }

    /**
     * Sets who gets the text of each {@link Event.Notice}, which is also recorded; by default the logger
     * {@code dev.dowse}.
     */
    public Recorder withNotices(Consumer<String> receiver) {
        return new Recorder(path, existing, owner, bounds, receiver);
    }

    private Recorder with(Bounds changed) {
        long keptBytes = changed.kept().bytes();
        long pieceBytes =
                Math.min(changed.pieceBytes(), keptBytes == Bounds.NONE ? Bounds.NONE : keptBytes / KEPT_PARTS);
        return new Recorder(
                path,
                existing,
                owner,
                new Bounds(changed.bytes(), pieceBytes, changed.pieceNanos(), changed.kept()),
                notices);
    }

    static long checked(String what, long bytes) {
        if (bytes < LEAST_BYTES) {
            throw new RequestException("the " + what + " is " + bytes + " bytes; give 64K or more");
        }
        return bytes;
    }

    /**
     * Finds out, before a trace is started for it, whether the recording can be made. It changes nothing.
     *
     * @throws RequestException if it cannot, or its disk is nearly full
     */
    public void check() {
        checkPlace();
        try {
            folder().checkRoom();
        } catch (IOException e) {
            throw new RequestException(failure(e), e);
        }
    }

    String failure(IOException cause) {
        return "cannot write to " + path + ": " + Folder.explain(cause);
    }

    /** Removes the recording that is in the directory, and the directory unless it holds anything else. */
    public void delete() throws IOException {
        folder().delete();
    }

    void checkPlace() {
        if (!bounds.kept().equals(Bounds.Kept.ALL) && !bounds.rotates()) {
            throw new RequestException(
                    Setting.KEPT_PIECES + " counts the pieces of a recording that rotates; add " + Setting.ROTATION);
        }
        try {
            folder().check();
        } catch (IOException e) {
            throw new RequestException(String.valueOf(e.getMessage()), e);
        }
    }

    Folder folder() {
        return new Folder(path, existing, owner);
    }

    /** Throws if the trace cannot be recorded here. It changes nothing. */
    PieceSink.Trace prepare(Request request, LongSupplier clock) {
        PieceSink.Trace trace = describe(request, notices, clock);
        checkPlace();
        return trace;
    }

    /** Gives a sink to what runs a trace, and returns the account of what was recorded. */
    Totals record(PieceSink.Trace trace, Source source) throws IOException, InterruptedException {
        try (RecordingSink sink = new RecordingSink(folder(), bounds, trace)) {
            try {
                source.run(sink);
            } catch (RecordingSink.Full e) {
                notices.accept(path + " has reached its size limit; tracing has stopped");
            } catch (FileSystemException e) {
                throw new IOException(Folder.explain(e), e);
            }
            return sink.totals();
        }
    }

    interface Source {
        void run(PieceSink sink) throws IOException, InterruptedException;
    }

    static PieceSink.Trace describe(Request request, Consumer<String> notices, LongSupplier clock) {
        Mode mode = request.mode();
        boolean hasOnlyProfiles = mode.profileInterval().isPresent()
                && mode.summary().isEmpty()
                && mode.stalls().isEmpty()
                && request.time().longWaits().isEmpty();
        if (!(mode instanceof Mode.Events || hasOnlyProfiles)) {
            throw new RequestException(
                    "a recording holds events, or only a profile of each interval; ask for the summary or the profile when it is read");
        }
        return new PieceSink.Trace(contentsOf(request), notices, clock);
    }

    private static Set<Description.Content> contentsOf(Request request) {
        // With nothing to record at first, events are to be added.
        List<EventSpec> events = request.selection().events();
        boolean hasEvents = request.mode().deliversEvents()
                && (!request.time().isAccounted() || !(events.isEmpty() || events.equals(EventSpec.parse("none"))));
        Map<Description.Content, Boolean> has = Map.of(
                Description.Content.EVENTS, hasEvents,
                Description.Content.STACKS, hasEvents && request.details().takesStacks(),
                Description.Content.CALLS,
                        events.stream()
                                .anyMatch(event -> event instanceof EventSpec.Probe probe
                                        && probe.kind() == EventSpec.Probe.Kind.CALL),
                Description.Content.PROFILES, request.mode() instanceof Mode.Profile,
                Description.Content.NESTING, request.mode().nests(),
                Description.Content.OFF_CPU, request.time().offCpu(),
                Description.Content.ON_CPU, request.time().onCpu());
        return has.keySet().stream().filter(has::get).collect(Collectors.toSet());
    }
}
