package dev.dowse.cli.session.daemon;

import dev.dowse.cli.session.definition.Channel;
import dev.dowse.cli.session.definition.ContinuousProfile;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** What one of a session's traces is for. */
sealed interface Purpose {
    /** The trace is a channel's, whose events are recorded or exported, or both. */
    record Events(Predicate<Channel> areRecorded) implements Purpose {}

    /** The trace's events go to the triggers, and nowhere else. */
    record Triggering(Supplier<Triggers> triggers) implements Purpose {}

    /** The trace is the continuous profile. */
    record Profile(ContinuousProfile wanted) implements Purpose {}
}
