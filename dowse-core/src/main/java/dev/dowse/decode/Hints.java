package dev.dowse.decode;

import dev.dowse.event.Event;
import dev.dowse.plan.Plan;
import java.util.Optional;

/** Says, once, when a child is traced less than its user may think. */
final class Hints {
    private boolean due;

    Hints(Plan plan) {
        due = plan.bindsProbes();
    }

    Optional<Event.Notice> afterFork(Event.Fork fork) {
        if (!due) {
            return Optional.empty();
        }
        due = false;
        return Optional.of(new Event.Notice("process " + fork.origin().pid() + " started child " + fork.child()
                + ", whose functions are not probed; -f probes children too"));
    }
}
