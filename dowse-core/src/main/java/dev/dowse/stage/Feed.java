package dev.dowse.stage;

import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What the stages know of where their events come from: a live trace, or a recording. */
public interface Feed {
    /** When the stretch of time that the feed covers begins. */
    long startNanos();

    /** When that stretch of time ends. It is asked for only after the last event. */
    long endNanos();

    /** When tracing stopped; the largest long while that is not known. */
    long stopNanos();

    /** The part of the trace that is wanted. */
    Window window();

    /** Whether the window holds the whole trace. */
    boolean isWhole();

    /**
     * Whether the BPF programs have selected the events already, and the capture says when a summary's interval ends.
     */
    boolean isLive();

    /** Whether the BPF programs count the events for a summary. */
    boolean isCounted();

    /** Whether the threads' time comes as a profile of each interval, and not as waits and samples. */
    default boolean givesProfiles() {
        return false;
    }

    /** Empty for a recording, which has a request only from its end. */
    default Optional<OpenRequests> openRequests() {
        return Optional.empty();
    }

    /** In a recording, the names that threads have in the window, each with the ids of those threads' processes. */
    default Map<String, Set<Integer>> processesByName() {
        return Map.of();
    }

    default Inspector inspector() {
        return Inspector.NONE;
    }
}
