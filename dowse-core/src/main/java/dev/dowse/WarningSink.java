package dev.dowse;

import dev.dowse.event.Event;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import java.util.HashSet;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;

/** The output of a trace that is only exported: it warns of notices, and once of each reason for a loss. */
final class WarningSink implements EventSink {
    private static final int MOST_REASONS = 100;

    private final Consumer<String> warnings;
    private final Set<String> reasons = new HashSet<>();

    WarningSink(Consumer<String> warnings) {
        this.warnings = warnings;
    }

    @Override
    public void event(Event event) {
        if (event instanceof Event.Notice(String message)) {
            warnings.accept(message);
        } else if (event instanceof Event.Lost(String reason, OptionalLong count)
                && reasons.size() < MOST_REASONS
                && reasons.add(reason)) {
            warnings.accept((count.isPresent() ? "events were lost: " : "events may have been missed: ") + reason);
        }
    }

    @Override
    public void span(SpanView span) {}
}
