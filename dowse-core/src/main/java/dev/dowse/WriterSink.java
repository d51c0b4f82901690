package dev.dowse;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.output.records.RecordSink;
import java.io.IOException;

/** Gives a user's own output each event as an immutable value. */
record WriterSink(Output.Writer writer) implements EventSink {
    @Override
    public void start(Start start) throws IOException {
        writer.start(start.timeNanos(), start.wallTime());
    }

    @Override
    public void span(SpanView span) throws IOException {
        writer.write(RecordSink.eventOf(span));
    }

    @Override
    public void event(Event event) throws IOException {
        writer.write(event);
    }

    @Override
    public void flush() throws IOException {
        writer.flush();
    }

    @Override
    public void end(Totals totals) throws IOException {
        writer.end(totals);
    }
}
