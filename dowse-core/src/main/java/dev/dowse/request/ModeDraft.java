package dev.dowse.request;

import dev.dowse.event.Workload;
import dev.dowse.wording.Setting;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the builder has been told of the mode. Its methods can be called in any order, so some settings find no place in
 * it.
 */
final class ModeDraft {
    long maxEvents = Long.MAX_VALUE;
    boolean nests;
    boolean profiles;
    int sampledBytes;
    Mode.@Nullable Analysis analysis;
    Request.@Nullable Grouping summary;
    boolean eventsBesideSummary;
    List<EventSpec.Probe.Argument> groupValues = List.of();

    @Nullable
    Duration summaryInterval;

    @Nullable
    String sum;

    @Nullable
    Duration stalls;

    @Nullable
    Pattern focus;

    /** Throws {@link RequestException} for a setting that the mode does not have. */
    Mode finish(Selection selection, Details details) {
        if (sampledBytes > 0 && !(analysis instanceof Mode.Leaks)) {
            throw new RequestException("only a search for leaks samples blocks; add leaks() to the request");
        }
        if (analysis != null) {
            return alone(analysis, selection);
        }
        Optional<Mode.Events> events = events();
        Optional<Mode.Summary> counts = summary(events, selection);
        if (counts.isPresent()) {
            requireCountable(selection, details);
        }
        if (stalls != null && (counts.isPresent() || !selection.isEmpty())) {
            throw new RequestException(Setting.STALLS + " follows an event loop through all that it does; drop "
                    + Setting.INSIDE + " and any other choice of events");
        }
        if (profiles) {
            return new Mode.Profile(
                    counts,
                    Optional.ofNullable(focus),
                    Optional.ofNullable(stalls),
                    Optional.ofNullable(summaryInterval));
        }
        if (focus != null) {
            throw new RequestException(Setting.FOCUS + " narrows a profile; ask for one with " + Setting.PROFILE);
        }
        return counts.isPresent() ? counts.get() : events.orElseThrow();
    }

    void analyse(Mode.Analysis wanted) {
        if (analysis != null && analysis.getClass() != wanted.getClass()) {
            throw new RequestException("a trace makes one analysis; make a request for each");
        }
        analysis = wanted;
    }

    private Mode alone(Mode.Analysis wanted, Selection selection) {
        boolean hasOthers = profiles || summary != null || nests || maxEvents != Long.MAX_VALUE || focus != null;
        boolean isLeaks = wanted instanceof Mode.Leaks;
        if (hasOthers
                || (summaryInterval != null && !isLeaks)
                || !groupValues.isEmpty()
                || sum != null
                || !(selection.isEmpty() || (wanted instanceof Mode.Top && namesOnlyRequests(selection)))) {
            throw new RequestException("an analysis chooses its own events, and has no summary or profile beside it;"
                    + " give those a request of their own");
        }
        return isLeaks ? new Mode.Leaks(Optional.ofNullable(summaryInterval), sampledBytes) : wanted;
    }

    private static boolean namesOnlyRequests(Selection selection) {
        Selection.Draft alone = new Selection.Draft();
        alone.events = selection.events().equals(EventSpec.parse("none"))
                ? selection.events()
                : List.copyOf(selection.requests());
        return alone.finish().equals(selection);
    }

    private Optional<Mode.Events> events() {
        if (!profiles && (summary == null || eventsBesideSummary)) {
            return Optional.of(new Mode.Events(maxEvents, nests));
        }
        if (maxEvents != Long.MAX_VALUE) {
            throw new RequestException("a summary alone delivers no events for " + Setting.MAX_EVENTS
                    + " to count; use " + Setting.TIME_LIMIT + ", or " + Setting.SUMMARY_WITH_EVENTS);
        }
        if (nests) {
            throw new RequestException("a summary alone has no calls for " + Setting.NESTING + " to nest; use "
                    + Setting.SUMMARY_WITH_EVENTS);
        }
        return Optional.empty();
    }

    private Optional<Mode.Summary> summary(Optional<Mode.Events> events, Selection selection) {
        if (summary == null && summaryInterval != null && !profiles) {
            throw new RequestException("an interval repeats a summary; ask for one with " + Setting.SUMMARY);
        }
        if (summary != Request.Grouping.TOGETHER && !groupValues.isEmpty()) {
            throw new RequestException(
                    "values divide a summary that is not by process or thread; ask for one with " + Setting.SUMMARY);
        }
        if (summary == null && sum != null) {
            throw new RequestException(Setting.SUM + " is a column of a summary; ask for one with " + Setting.SUMMARY);
        }
        List<EventSpec.Probe.Argument> values = groupValues.stream()
                .map(value -> new EventSpec.Probe.Argument(value.name(), selection.expand(value.expression())))
                .toList();
        return Optional.ofNullable(summary)
                .map(grouping -> new Mode.Summary(
                        grouping,
                        values,
                        Optional.ofNullable(sum).map(selection::expand),
                        Optional.ofNullable(summaryInterval),
                        events));
    }

    /** Throws for a summary that is made from events, if those lack the calls that sampling skips. */
    private void requireCountable(Selection selection, Details details) {
        if (selection.syscallPeriod().isZero()) {
            return;
        }
        if (!selection.paths().isEmpty()) {
            throw uncountable("by path", Setting.PATHS);
        } else if (!selection.insideRequests().isEmpty()) {
            throw uncountable("inside requests", Setting.INSIDE);
        } else if (details.takesStacks()) {
            throw uncountable("by stack", Setting.USER_STACKS);
        } else if (!selection.betweens().isEmpty()) {
            throw uncountable("with a span between probes", Setting.EVENT);
        } else if (sum != null
                || (groupValues.stream().anyMatch(value -> !Workload.PARTS.contains(value.expression()))
                        && selection.mayHaveSyscalls())) {
            throw uncountable("of values", sum != null ? Setting.SUM : Setting.GROUP_VALUES);
        }
    }

    private static RequestException uncountable(String kind, Setting setting) {
        return new RequestException("a summary " + kind + " cannot count the calls that sampling skips; drop " + setting
                + " or " + Setting.SYSCALL_PERIOD);
    }
}
