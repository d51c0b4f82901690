package dev.dowse.stage;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import java.io.IOException;

/** A step between a feed and an output. It passes everything on, except where a subclass says otherwise. */
public abstract class Stage implements EventSink {
    protected final EventSink next;

    protected Stage(EventSink next) {
        this.next = next;
    }

    @Override
    public void start(Start start) throws IOException {
        next.start(start);
    }

    @Override
    public void span(SpanView span) throws IOException {
        next.span(span);
    }

    @Override
    public void nesting(SpanView call) throws IOException {
        next.nesting(call);
    }

    @Override
    public void event(Event event) throws IOException {
        next.event(event);
    }

    @Override
    public void flush() throws IOException {
        next.flush();
    }

    @Override
    public void end(Totals totals) throws IOException {
        next.end(totals);
    }
}
