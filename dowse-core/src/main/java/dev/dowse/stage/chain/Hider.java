package dev.dowse.stage.chain;

import dev.dowse.event.Event;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.stage.Stage;
import java.io.IOException;

/** Leaves out the single events, where a request wants only a summary or a profile of them. */
final class Hider extends Stage {
    private final boolean showsProcesses;

    Hider(boolean showsProcesses, EventSink next) {
        super(next);
        this.showsProcesses = showsProcesses;
    }

    @Override
    public void span(SpanView span) {}

    @Override
    public void event(Event event) throws IOException {
        boolean isShown =
                switch (event) {
                    case Event.Lifecycle _ -> showsProcesses;
                    case Event.Time _,
                            Event.Stall _,
                            Event.Lost _,
                            Event.Notice _,
                            Event.Summary _,
                            Event.Profile _,
                            Event.Report _ -> true;
                    case Event.InThread _ -> false;
                };
        if (isShown) {
            next.event(event);
        }
    }
}
