package dev.dowse.stage.requests;

import dev.dowse.event.Event;
import dev.dowse.event.stream.EventSink;
import dev.dowse.plan.RequestChoice;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.util.List;

/**
 * Passes on the requests that a trace asks for. Those of every protocol come this far, since any can be the parent or the
 * child of one that is wanted.
 */
public final class RequestFilter extends Stage {
    private final long leastNanos;
    private final boolean failuresOnly;
    private final boolean hasPayloads;

    /** Whether a child is sure to be followed by its parent. Payloads are shown for each child, so then it is not folded. */
    private final boolean mayFold;

    /** Go preempts its goroutines by hundreds of SIGURG a second, among which a slow request would not be found. */
    private final boolean hidesPreemption;

    private RequestChoice choice;
    private boolean folds;

    /** A recording has whatever payloads it was made with. */
    public RequestFilter(Request request, List<EventSpec.Requests> wanted, boolean isLive, EventSink next) {
        super(next);
        this.leastNanos = request.selection().minDuration().toNanos();
        this.failuresOnly = request.selection().failuresOnly();
        this.hasPayloads = request.details().payloads() || !isLive;
        this.mayFold = !request.details().payloads() && !failuresOnly;
        this.hidesPreemption = request.selection().isOfRequestsAlone();
        select(wanted);
    }

    public void select(List<EventSpec.Requests> wanted) {
        choice = new RequestChoice(wanted, hasPayloads);
        folds = mayFold && choice.takesAll();
    }

    @Override
    public void event(Event event) throws IOException {
        if (hidesPreemption
                && event instanceof Event.Signal signal
                && signal.name().equals("SIGURG")) {
            return;
        }
        if (!(event instanceof Event.Request request)) {
            next.event(event);
        } else if (request.elapsedNanos() >= leastNanos
                && (!failuresOnly || request.error().isPresent())
                && choice.takes(request)) {
            next.event(folds ? request : request.unfolded());
        }
    }
}
