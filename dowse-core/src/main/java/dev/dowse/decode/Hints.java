package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.event.Event;
import dev.dowse.event.stream.SpanView;
import dev.dowse.plan.Plan;
import dev.dowse.plan.TlsProbes;
import dev.dowse.request.Mode;
import dev.dowse.wording.Setting;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/** Says, once each, what the user may take for more than it is. */
final class Hints {
    private static final int CALLS_TO_JUDGE = 20;

    private final Plan plan;
    private final BitSet hit = new BitSet();
    private boolean due;
    private int costlyCalls;

    Hints(Plan plan) {
        this.plan = plan;
        due = hasBoundEvents(plan) || !plan.probes().patched().isEmpty();
    }

    void added(Plan addition) {
        due |= hasBoundEvents(addition);
    }

    /** A child's TLS has a message of its own, once there is some. */
    private static boolean hasBoundEvents(Plan plan) {
        return plan.probes().areBound()
                && plan.request().selection().insideRequests().isEmpty()
                && plan.probes().all().stream().anyMatch(probe -> TlsProbes.roleOf(probe) == Abi.TLS_NONE);
    }

    Optional<Event.Notice> afterFork(Event.Fork fork) {
        if (!due) {
            return Optional.empty();
        }
        due = false;
        return Optional.of(new Event.Notice("process " + fork.origin().pid() + " started child " + fork.child()
                + ", whose functions are not probed; " + Setting.FOLLOW + " probes children too"));
    }

    Optional<Event.Notice> afterCall(SpanView call) {
        long cost = call.overheadNanos();
        if (costlyCalls >= CALLS_TO_JUDGE
                || plan.request().mode() instanceof Mode.Analysis
                || cost == 0
                || cost < call.durationNanos() / 2
                || ++costlyCalls < CALLS_TO_JUDGE) {
            return Optional.empty();
        }
        return Optional.of(new Event.Notice("short durations are mostly probe cost: about " + cost + " ns of the "
                + call.durationNanos() + " ns that this call of " + call.name() + " took"));
    }

    void noteHit(int probe) {
        hit.set(probe);
    }

    /**
     * Notices about the probes that were never hit. There are none with a script or {@code --inside}, whose hits send
     * no records of their own.
     */
    List<Event.Notice> atEnd() {
        return plan.script().isPresent() || !plan.request().selection().inside().isEmpty()
                ? List.of()
                : plan.probes()
                        .silences()
                        .explain(hit::get)
                        .map(Event.Notice::new)
                        .toList();
    }
}
