package dev.dowse;

import dev.dowse.event.Diff;
import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.output.ctf.Description;
import dev.dowse.output.ctf.Pieces;
import dev.dowse.output.records.RecordSink;
import dev.dowse.replay.Replay;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.stage.Window;
import dev.dowse.stage.profile.ProfileSum;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.stream.Stream;

/**
 * A recording on disk. Reading it needs no privileges, no native library, and none of the programs that were traced.
 *
 * {@snippet :
 * Request failedOpens = Request.builder().event("openat").failuresOnly().build();
 * try (Stream<Event> events = Recording.open(Path.of("capture")).events(failedOpens)) {
 *     events.limit(10).forEach(System.out::println);
 * }
 * }
 *
 * <p>A {@link Request} selects from it, and asks for summaries, nesting or a profile, as it would of a live trace. One
 * with no events and no target selects everything. Events keep the stacks that they were recorded with, so asking for
 * stacks only divides a summary. The settings that say how to capture do nothing.
 *
 * <p>It is immutable and holds nothing open. Each reading streams the files.
 */
public final class Recording {
    /** Part of a recording could not be read. All the rest has been delivered, with a gap in that place. */
    public static final class DamagedException extends IOException {
        private static final long serialVersionUID = 1;

        DamagedException(Replay.Damaged cause) {
            super(cause.getMessage(), cause);
        }
    }

    private final Pieces pieces;
    private final Window window;
    private final DoubleConsumer progress;

    private Recording(Pieces pieces, Window window, DoubleConsumer progress) {
        this.pieces = pieces;
        this.window = window;
        this.progress = progress;
    }

    /**
     * Opens a whole recording, or one piece of it.
     *
     * @throws RequestException if it is no recording, cannot be read at all, or has a newer format
     */
    public static Recording open(Path directory) {
        try {
            return new Recording(Pieces.in(directory), Window.ALL, _ -> {});
        } catch (IOException e) {
            throw new RequestException(String.valueOf(e.getMessage()), e);
        }
    }

    /** Whether syscalls, probes or faults were asked for. */
    public boolean hasEvents() {
        return pieces.description().has(Description.Content.EVENTS);
    }

    /** Whether the syscalls, probes and faults have their stacks. */
    public boolean hasStacks() {
        return pieces.description().has(Description.Content.STACKS);
    }

    /** Whether waits or samples were asked for, of which a profile can be made. */
    public boolean hasProfile() {
        return pieces.description().has(Description.Content.OFF_CPU)
                || pieces.description().has(Description.Content.ON_CPU);
    }

    /**
     * Whether it holds only a profile of each interval, as a session's continuous profile does. A time is then selected by
     * whole intervals, and only their pieces are read. Its events are those profiles.
     */
    public boolean hasIntervals() {
        return pieces.description().has(Description.Content.PROFILES);
    }

    /** When the oldest piece began. */
    public Instant start() {
        return pieces.description().instantOf(pieces.description().pieceNanos());
    }

    /** When the newest piece ended. If that was cut short, or is still being written, this reads it. */
    public Instant end() throws IOException {
        return pieces.description().instantOf(pieces.findEnd());
    }

    /** Keeps only what had not ended by this time of day. */
    public Recording from(Instant time) {
        return within(new Window(nanosOf(time), window.toNanos()));
    }

    /** Keeps only what had begun by this time of day. */
    public Recording to(Instant time) {
        return within(new Window(window.fromNanos(), nanosOf(time)));
    }

    private long nanosOf(Instant time) {
        EventSink.Start start = pieces.description().start();
        Duration since = Duration.between(start.wallTime(), time);
        if (since.abs().toDays() >= 36_500) {
            throw new RequestException(time + " is over 100 years from the recording; give a time within it");
        }
        return start.timeNanos() + since.toNanos();
    }

    /** Keeps only what had not ended by this time, counted from the start of the trace. */
    public Recording from(Duration time) {
        return within(new Window(instantOf(time), window.toNanos()));
    }

    /** Keeps only what had begun by this time, counted from the start of the trace. */
    public Recording to(Duration time) {
        return within(new Window(window.fromNanos(), instantOf(time)));
    }

    private long instantOf(Duration time) {
        if (time.isNegative() || time.toDays() >= 36_500) {
            throw new RequestException("a time in a recording must be from zero to 100 years");
        }
        return pieces.description().start().timeNanos() + time.toNanos();
    }

    private Recording within(Window chosen) {
        if (chosen.toNanos() < chosen.fromNanos()) {
            throw new RequestException("the time to select ends before it begins; swap " + Setting.FROM_AND_TO);
        }
        return new Recording(pieces, chosen, progress);
    }

    /** Sets who is told, now and then and on the thread that reads, which part of it has been read: from 0 to 1. */
    public Recording withProgress(DoubleConsumer receiver) {
        return new Recording(pieces, window, receiver);
    }

    /**
     * Finds out, before an output is opened for it, whether the request can be met.
     *
     * @throws RequestException if it names what does not exist, or needs what was not recorded
     */
    public void check(Request request) {
        Replay.check(pieces, request);
    }

    /** Gives every event; see {@link #events(Request)}. */
    public Stream<Event> events() {
        return events(Request.builder().build());
    }

    /**
     * The events, read from disk as the stream asks for them. Close it unless it is read to its end. A failure to read
     * is an {@link UncheckedIOException}; that for a {@link DamagedException} comes after the last event.
     *
     * @throws RequestException if the request cannot be met
     */
    public Stream<Event> events(Request request) {
        check(request);
        return new RecordedEvents(sink -> new Replay(pieces, window, request, sink, false).begin(this::report))
                .stream();
    }

    /**
     * Hands each event to a callback, on this thread. What the callback throws, this throws.
     *
     * @throws DamagedException after the last event
     */
    public Totals forEach(Request request, Consumer<? super Event> callback) throws IOException, InterruptedException {
        check(request);
        return run(request, new RecordSink(callback), false);
    }

    /**
     * Reads the recording, and gives what the request's analysis finds in it. Losses and notices go to the request's
     * warnings.
     *
     * @throws RequestException unless the request asks for that analysis, and the recording has what it needs
     */
    public <T extends Event.Report> T report(Request request, Class<T> kind) throws IOException, InterruptedException {
        Conclusion.require(kind, request);
        Conclusion<T> conclusion = new Conclusion<>(kind, request.tuning().warnings());
        return conclusion.of(forEach(request, conclusion));
    }

    /**
     * Writes the events, on this thread.
     *
     * @throws DamagedException once the output is complete
     */
    public Totals writeTo(Request request, Output output) throws IOException, InterruptedException {
        check(request);
        return run(request, hasIntervals() ? new ProfileSum(output.open()) : output.open(), output.showsProcesses());
    }

    /**
     * Finds out, before an output is opened for it, whether a newer recording can be compared with this one.
     *
     * @throws RequestException if neither events, waits nor samples are in both
     */
    public void checkDiff(Recording newer) {
        var _ = new RecordingDiff(this, newer);
    }

    /** What has changed from this recording to a newer one, in what both have. It throws as {@link #checkDiff} does. */
    public Diff diff(Recording newer) throws IOException, InterruptedException {
        return new RecordingDiff(this, newer).diff();
    }

    /** Writes the {@link #diff}, after any losses of either recording, and gives the totals of both. */
    public Totals writeDiff(Recording newer, Output output) throws IOException, InterruptedException {
        return new RecordingDiff(this, newer).writeTo(output);
    }

    Pieces pieces() {
        return pieces;
    }

    Totals run(Request request, EventSink sink, boolean showsProcesses) throws IOException, InterruptedException {
        try {
            return new Replay(pieces, window, request, sink, showsProcesses).run(this::report);
        } catch (Replay.Damaged e) {
            throw new DamagedException(e);
        }
    }

    private void report(long bytesRead) {
        progress.accept(Math.min(1, (double) bytesRead / Math.max(1, pieces.bytes())));
    }
}
