package dev.dowse.capture;

import dev.dowse.event.Event;
import dev.dowse.stream.Label;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a capture hands to the thread that decodes. */
public sealed interface Delivery permits Batch, Delivery.Ready, Delivery.Cells, Delivery.End {
    /** An event that did not come from the kernel. */
    record Ready(Event event) implements Delivery {}

    /** What the kernel has counted since the last of these, with the items of the groups that are new. */
    record Cells(List<Cell> cells, Map<Integer, ByteBuffer> groups, long untilNanos, boolean last)
            implements Delivery {}

    /** The last delivery. */
    record End(@Nullable Throwable failure) implements Delivery {}

    /** A {@code struct cell} with its key. */
    record Cell(
            int type,
            int id,
            boolean compat,
            int owner,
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
