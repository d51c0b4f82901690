package dev.dowse.stage;

import dev.dowse.event.Event;
import java.util.List;
import java.util.Optional;

/** The requests that are open at the present point of a live trace, each as it was known when it began. */
public interface OpenRequests {
    /** Those of one role that a goroutine has open, or with 0 for that, a thread. */
    Held of(int pid, int tid, long goroutine, Event.Request.Role role);

    Optional<Event.Request> withId(long id);

    /** Some requests, and whether their holder is certain to be working for those and no others. */
    record Held(List<Event.Request> requests, boolean isCertain) {
        public static final Held NONE = new Held(List.of(), true);
    }
}
