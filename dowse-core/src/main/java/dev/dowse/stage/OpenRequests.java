package dev.dowse.stage;

import dev.dowse.event.Event;
import dev.dowse.event.TraceContext;
import java.util.List;
import java.util.Optional;

/** The requests that are open at the present point of a live trace, each as it was known when it began. */
public interface OpenRequests {
    /** Those of one role that a goroutine has open, or with 0 for that, a thread. */
    Held of(int pid, int tid, long goroutine, Event.Request.Role role);

    Optional<Event.Request> withId(long id);

    /** The request that a goroutine or a thread was serving at a recent time, if that is certain. */
    Optional<Served> servedAt(int pid, int tid, long goroutine, long nanos);

    /** A served request's id, and its distributed trace. */
    record Served(long id, Optional<TraceContext> trace) {}

    /** Some requests, and whether their holder is certain to be working for those and no others. */
    record Held(List<Event.Request> requests, boolean isCertain) {
        public static final Held NONE = new Held(List.of(), true);
    }
}
