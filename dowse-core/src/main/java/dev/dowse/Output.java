package dev.dowse;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.profile.IdleThreads;
import dev.dowse.event.stream.EventSink;
import dev.dowse.output.folded.FoldedSink;
import dev.dowse.output.html.HtmlSink;
import dev.dowse.output.html.TextForms;
import dev.dowse.output.json.JsonSink;
import dev.dowse.output.perfetto.PerfettoSink;
import dev.dowse.output.pprof.PprofSink;
import dev.dowse.output.text.TextOptions;
import dev.dowse.output.text.TextSink;
import dev.dowse.output.text.TreeSink;
import dev.dowse.output.text.ValueText;
import dev.dowse.request.Request;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.function.Consumer;

/**
 * Where and how {@link Tracer#writeTo} writes. It is immutable, and never closes its stream. For a file, take the
 * stream of an {@link OutputFile}.
 */
public final class Output {
    /**
     * Writes a format of your own; see {@link #of}. One thread calls it. An exception ends the trace, and comes out of
     * {@code writeTo}. {@link Event.Described} lets it write the kinds of event that later releases add.
     */
    public interface Writer {
        /**
         * Called before any event. {@code timeNanos} is the same moment as {@code wallTime}, on the clock of the
         * events.
         */
        default void start(long timeNanos, Instant wallTime) throws IOException {}

        /** Takes every event but the notices, which go to {@link #withNotices}. */
        void write(Event event) throws IOException;

        /** No more events are at hand just now, so this is the time to write out what is buffered. */
        default void flush() throws IOException {}

        /** Called after the last event. */
        default void end(Totals totals) throws IOException {}
    }

    private interface Format {
        EventSink open(Settings settings) throws IOException;
    }

    /** An output's settings, which are never changed once an output has them. */
    private static final class Settings implements Cloneable {
        boolean colour;
        boolean tree;
        int rows = Integer.MAX_VALUE;
        boolean histograms;
        int wholeStacks;
        boolean showsIdle;
        Request.Grouping grouping = Request.Grouping.TOGETHER;
        Consumer<String> notices = Output::log;

        Settings copy() {
            try {
                return (Settings) super.clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    private final Format format;
    private final Settings settings;

    private Output(Format format) {
        this(format, new Settings());
    }

    private Output(Format format, Settings settings) {
        this.format = format;
        this.settings = settings;
    }

    private Output with(Consumer<Settings> change) {
        Settings changed = settings.copy();
        change.accept(changed);
        return new Output(format, changed);
    }

    /** Writes lines of text for people. */
    public static Output text(OutputStream stream) {
        return new Output(s -> {
            EventSink sink = new TextSink(
                    stream, new TextOptions(s.colour, s.rows, s.histograms, s.wholeStacks, s.showsIdle, s.grouping));
            return s.tree ? new TreeSink(sink, stream, s.colour) : sink;
        });
    }

    /** Writes JSON Lines. */
    public static Output json(OutputStream stream) {
        return new Output(s -> new JsonSink(stream, s.histograms));
    }

    /** Writes the stacks of the request's summary or profile, folded for flame graphs. */
    public static Output folded(OutputStream stream) {
        return new Output(s -> new FoldedSink(stream, s.grouping));
    }

    /**
     * Writes one page for a browser, which needs no network: a timeline of the events, their summary, and a flame graph
     * of their stacks or of the request's profile.
     */
    public static Output html(OutputStream stream) {
        return new Output(s -> new HtmlSink(
                stream, new TextForms(ValueText::of, thread -> !s.showsIdle && IdleThreads.isIdle(thread))));
    }

    /** Writes the stacks of the request's summary or profile, for {@code go tool pprof}. */
    public static Output pprof(OutputStream stream) {
        return new Output(_ -> new PprofSink(stream));
    }

    /** Writes the events, as a timeline for the Perfetto UI. */
    public static Output perfetto(OutputStream stream) {
        return new Output(_ -> new PerfettoSink(stream));
    }

    /** Writes a format of your own. */
    public static Output of(Writer writer) {
        return new Output(_ -> new WriterSink(writer));
    }

    /** Adds a terminal's colour codes to text output. */
    public Output withColour() {
        return with(s -> s.colour = true);
    }

    /** Has text output show a tree of processes at the end, in place of lines for forks, execs, exits and signals. */
    public Output withProcessTree() {
        return with(s -> s.tree = true);
    }

    /**
     * Has text output show this many rows of a summary, and add up the rest in one line. A profile takes about as many
     * lines.
     */
    public Output withSummaryRows(int rows) {
        return with(s -> s.rows = rows);
    }

    /** Each row of a summary is followed by how its durations are spread. */
    public Output withHistograms() {
        return with(s -> s.histograms = true);
    }

    /**
     * Has text output give this many stacks of a profile, each in full, in place of those that fit a screen in short.
     */
    public Output withTopStacks(int count) {
        return with(s -> s.wholeStacks = count);
    }

    /**
     * Has a profile in text or HTML show the threads that are known to wait only for work, which it otherwise sets
     * aside.
     */
    public Output withIdleThreads() {
        return with(s -> s.showsIdle = true);
    }

    /**
     * Has a profile in text or folded stacks keep each process or each thread apart. The other formats always have the
     * ids.
     */
    public Output withProfileGrouping(Request.Grouping grouping) {
        return with(s -> s.grouping = grouping);
    }

    /** Sets who gets the text of each {@link Event.Notice}; by default the logger {@code dev.dowse}. */
    public Output withNotices(Consumer<String> receiver) {
        return with(s -> s.notices = receiver);
    }

    static void log(String notice) {
        System.getLogger("dev.dowse").log(System.Logger.Level.WARNING, notice);
    }

    boolean showsProcesses() {
        return settings.tree;
    }

    EventSink open() throws IOException {
        return new NoticesApart(format.open(settings), settings.notices);
    }

    /** Notices are for the person at hand, and are no part of what is written. */
    private static final class NoticesApart extends Stage {
        private final Consumer<String> notices;

        NoticesApart(EventSink next, Consumer<String> notices) {
            super(next);
            this.notices = notices;
        }

        @Override
        public void event(Event event) throws IOException {
            if (event instanceof Event.Notice(String message)) {
                next.flush();
                notices.accept(message);
            } else {
                next.event(event);
            }
        }
    }
}
