package dev.dowse.capture.rings;

import dev.dowse.event.Event;
import dev.dowse.event.stream.Label;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Probe;
import dev.dowse.request.EventSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a capture hands to the thread that decodes. */
public sealed interface Delivery
        permits Batch,
                Delivery.Ready,
                Delivery.Cells,
                Delivery.Holdings,
                Delivery.Added,
                Delivery.Extended,
                Delivery.Removed,
                Delivery.Requests,
                Delivery.MissedMappings,
                Delivery.Errand,
                Delivery.End {
    /** An event that did not come from the kernel. */
    record Ready(Event event) implements Delivery {
        /** Tells a profile's stage that an interval has ended. */
        public static Ready endOfInterval(long nanos) {
            return new Ready(new Event.Profile(nanos, nanos, List.of()));
        }
    }

    /**
     * What the kernel has counted for a summary since the last such delivery, with the items of the groups that are
     * new.
     */
    record Cells(List<Cell> cells, Map<Integer, ByteBuffer> groups, long untilNanos, boolean last)
            implements Delivery {}

    /**
     * The blocks, mappings and descriptors that were held at one time.
     *
     * @param newDescriptors in the last, those that each named process had open as tracing stopped, and not as it began
     * @param isDue whether a report is wanted; otherwise they only say which stacks are still needed
     */
    record Holdings(
            Table blocks,
            Table mappings,
            Table descriptors,
            Map<Integer, List<Integer>> newDescriptors,
            long untilNanos,
            boolean isDue,
            boolean last)
            implements Delivery {}

    /** The entries of a map, one after another. */
    record Table(int count, ByteBuffer keys, ByteBuffer values) {}

    /** Events have been added, so their records may follow. A name replaces their probes' own names. */
    record Added(Plan plan, Optional<String> name) implements Delivery {}

    /** The layer whose probes begin at {@code layer} has more, in new files. Their ids begin at {@code first}. */
    record Extended(int layer, int first, List<Probe> probes) implements Delivery {}

    /** Added events have been removed, so no more of their records follow. */
    record Removed(Plan plan) implements Delivery {}

    /** From here on these are the requests that are events. */
    record Requests(List<EventSpec.Requests> wanted) implements Delivery {}

    /** The records so far may lack a change to some process's code. */
    record MissedMappings() implements Delivery {}

    /** Work for the thread that decodes. */
    record Errand(Work work) implements Delivery {}

    interface Work {
        void run() throws IOException;
    }

    /** The last delivery. */
    record End(@Nullable Throwable failure) implements Delivery {}

    /** A {@code struct cell} with its key. */
    record Cell(
            int type,
            int id,
            boolean compat,
            int owner,
            long cgroup,
            Label comm,
            long seen,
            int error,
            int bucket,
            long count,
            long total,
            long min,
            long max,
            long cost) {}
}
