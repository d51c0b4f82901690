package dev.dowse;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.output.folded.FoldedSink;
import dev.dowse.output.json.JsonSink;
import dev.dowse.output.text.TextSink;
import dev.dowse.output.text.TreeSink;
import dev.dowse.stream.EventSink;
import dev.dowse.stream.SpanView;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Consumer;

/** Where and how {@link Tracer#writeTo} writes. It is immutable, and never closes its stream. */
public final class Output {
    private enum Format {
        TEXT,
        JSON,
        FOLDED
    }

    private final OutputStream stream;
    private final Format format;
    private final boolean colour;
    private final boolean tree;
    private final int summaryRows;
    private final boolean histograms;
    private final Consumer<String> notices;

    private Output(
            OutputStream stream,
            Format format,
            boolean colour,
            boolean tree,
            int summaryRows,
            boolean histograms,
            Consumer<String> notices) {
        this.histograms = histograms;
        this.stream = stream;
        this.format = format;
        this.colour = colour;
        this.tree = tree;
        this.summaryRows = summaryRows;
        this.notices = notices;
    }

    /** Lines for people. */
    public static Output text(OutputStream stream) {
        return new Output(stream, Format.TEXT, false, false, Integer.MAX_VALUE, false, Output::log);
    }

    /** JSON Lines. */
    public static Output json(OutputStream stream) {
        return new Output(stream, Format.JSON, false, false, Integer.MAX_VALUE, false, Output::log);
    }

    /** The stacks of the request's summary, folded for flame graphs. */
    public static Output folded(OutputStream stream) {
        return new Output(stream, Format.FOLDED, false, false, Integer.MAX_VALUE, false, Output::log);
    }

    /** For text: with a terminal's colour codes. */
    public Output withColour() {
        return new Output(stream, format, true, tree, summaryRows, histograms, notices);
    }

    /** For text: a tree of processes at the end, in place of lines for forks, execs, exits and signals. */
    public Output withProcessTree() {
        return new Output(stream, format, colour, true, summaryRows, histograms, notices);
    }

    /** For text: a summary shows this many rows, and adds up the rest in one line. */
    public Output withSummaryRows(int rows) {
        return new Output(stream, format, colour, tree, rows, histograms, notices);
    }

    /** Each row of a summary is followed by how its durations are spread. */
    public Output withHistograms() {
        return new Output(stream, format, colour, tree, summaryRows, true, notices);
    }

    /** Who gets the text of each {@link Event.Notice}; by default the logger {@code dev.dowse}. */
    public Output withNotices(Consumer<String> receiver) {
        return new Output(stream, format, colour, tree, summaryRows, histograms, receiver);
    }

    static void log(String notice) {
        System.getLogger("dev.dowse").log(System.Logger.Level.WARNING, notice);
    }

    boolean showsProcesses() {
        return tree;
    }

    EventSink open() throws IOException {
        EventSink sink =
                switch (format) {
                    case TEXT -> new TextSink(stream, colour, summaryRows, histograms);
                    case JSON -> new JsonSink(stream, histograms);
                    case FOLDED -> new FoldedSink(stream);
                };
        return new NoticesApart(tree && format == Format.TEXT ? new TreeSink(sink, stream, colour) : sink, notices);
    }

    /** Notices are for the person at hand, and are no part of what is written. */
    private record NoticesApart(EventSink sink, Consumer<String> notices) implements EventSink {
        @Override
        public void start(Start start) throws IOException {
            sink.start(start);
        }

        @Override
        public void span(SpanView span) throws IOException {
            sink.span(span);
        }

        @Override
        public void nesting(SpanView call) throws IOException {
            sink.nesting(call);
        }

        @Override
        public void event(Event event) throws IOException {
            if (event instanceof Event.Notice(String message)) {
                sink.flush();
                notices.accept(message);
            } else {
                sink.event(event);
            }
        }

        @Override
        public void flush() throws IOException {
            sink.flush();
        }

        @Override
        public void end(Totals totals) throws IOException {
            sink.end(totals);
        }
    }
}
