package dev.dowse.plan;

import dev.dowse.request.EventSpec;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The events that a request's stages need, where those are not simply the ones that it names. */
final class AnalysisEvents {
    /** The syscalls in which an event loop waits. A blocking call with a time limit uses poll or select instead. */
    private static final String POLLS = "epoll_wait,epoll_pwait*";

    private AnalysisEvents() {}

    /** Those of a request that makes no analysis. */
    static List<EventSpec> asked(Request request) {
        List<EventSpec> named = request.selection().events();
        if (request.mode().stalls().isPresent()) {
            return EventSpec.parse(POLLS);
        }
        return named.isEmpty() && !request.time().isAccounted() ? EventSpec.parse("all") : named;
    }

    /** Adds an analysis's probes to the planner, and gives its syscalls. */
    static List<EventSpec> of(Mode.Analysis analysis, Request request, ProbePlanner planner) {
        return switch (analysis) {
            case Mode.Threads _ -> List.of();
            case Mode.Top _ -> {
                List<EventSpec> events = new ArrayList<>(EventSpec.parse("all"));
                events.addAll(
                        request.selection().events().isEmpty()
                                ? List.of(EventSpec.Requests.ALL)
                                : request.selection().requests());
                yield events;
            }
            case Mode.Locks _ -> {
                GoLockProbes.addTo(planner);
                yield List.of();
            }
            case Mode.Leaks _ -> {
                if (!LeakEvents.addProbesTo(planner)) {
                    planner.notice(
                            "none of the target's files has a symbol for malloc, so only its mappings and descriptors are followed");
                }
                yield LeakEvents.syscalls();
            }
        };
    }

    /**
     * The probes of a span, with a value that gives its number: negative at its end, and doubled at its start. A start
     * that the filter rejects adds one, and is reported too, so that its end is not taken for that of another.
     */
    static List<EventSpec.Probe> markedProbes(EventSpec.Between between, int number) {
        EventSpec.Probe start = between.start();
        EventSpec.Probe end = between.end();
        String mark = start.filter()
                .map(filter -> "(" + filter + ") ? " + 2 * number + " : " + (2 * number + 1))
                .orElse(Integer.toString(2 * number));
        List<EventSpec.Probe.Argument> values = new ArrayList<>(start.arguments());
        values.addFirst(new EventSpec.Probe.Argument(EventSpec.Between.MARK, mark));
        List<EventSpec.Probe.Argument> ending =
                List.of(new EventSpec.Probe.Argument(EventSpec.Between.MARK, "-" + number));
        // At one place, a span ends before the next begins.
        return List.of(
                new EventSpec.Probe(end.kind(), end.object(), end.where(), ending, false, Optional.empty()),
                new EventSpec.Probe(
                        start.kind(),
                        start.object(),
                        start.where(),
                        values,
                        start.showsParameters(),
                        Optional.empty()));
    }
}
