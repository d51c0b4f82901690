package dev.dowse.request;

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
    Request.@Nullable Grouping summary;
    boolean eventsBesideSummary;
    List<EventSpec.Probe.Argument> groupValues = List.of();

    @Nullable
    Duration summaryInterval;

    @Nullable
    Pattern focus;

    /** Throws {@link RequestException} for a setting that the mode does not have. */
    Mode finish(Selection selection, Details details) {
        Optional<Mode.Events> events = events();
        Optional<Mode.Summary> counts = summary(events);
        if (counts.isPresent()) {
            requireCountable(selection, details);
        }
        if (profiles) {
            return new Mode.Profile(counts, Optional.ofNullable(focus));
        }
        if (focus != null) {
            throw new RequestException(Setting.FOCUS + " narrows a profile; ask for one with " + Setting.PROFILE);
        }
        return counts.isPresent() ? counts.get() : events.orElseThrow();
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

    private Optional<Mode.Summary> summary(Optional<Mode.Events> events) {
        if (summary == null && summaryInterval != null) {
            throw new RequestException("an interval repeats a summary; ask for one with " + Setting.SUMMARY);
        }
        if (summary != Request.Grouping.TOGETHER && !groupValues.isEmpty()) {
            throw new RequestException(
                    "values divide a summary that is not by process or thread; ask for one with " + Setting.SUMMARY);
        }
        return Optional.ofNullable(summary)
                .map(grouping -> new Mode.Summary(grouping, groupValues, Optional.ofNullable(summaryInterval), events));
    }

    /**
     * Throws for a summary that cannot be made. A summary by path or by stack is made from events, which lack the calls
     * that sampling skips, and the values.
     */
    private void requireCountable(Selection selection, Details details) {
        boolean isByPath = !selection.paths().isEmpty();
        if (!isByPath && !details.takesStacks()) {
            return;
        }
        if (!selection.syscallPeriod().isZero()) {
            throw new RequestException("a summary by " + (isByPath ? "path" : "stack")
                    + " cannot count the calls that sampling skips; drop "
                    + (isByPath ? Setting.PATHS : Setting.USER_STACKS) + " or " + Setting.SYSCALL_PERIOD);
        }
        if (!groupValues.isEmpty()) {
            throw new RequestException(
                    isByPath
                            ? "a summary by path cannot be divided by a value; drop " + Setting.PATHS + " or "
                                    + Setting.GROUP_VALUES
                            : "a summary by stack cannot also be divided by a value; use a filter in place of "
                                    + Setting.GROUP_VALUES);
        }
    }
}
