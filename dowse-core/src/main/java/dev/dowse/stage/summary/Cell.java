package dev.dowse.stage.summary;

import dev.dowse.abi.Abi;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Workload;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.request.Request;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Some events of one subject, with the same result and about the same duration.
 *
 * @param owner the process or thread, in a summary by those; otherwise 0
 * @param seen when {@code comm} was its name
 * @param cost an estimate of how much of the total is the probes' own
 * @param amount what the events add to the summary's sum
 */
public record Cell(
        int owner,
        Label comm,
        long seen,
        @Nullable Workload workload,
        @Nullable String error,
        int bucket,
        long count,
        long total,
        long min,
        long max,
        long cost,
        OptionalLong amount) {
    /** The bucket of events without a duration. */
    public static final int UNTIMED = -1;

    public static Cell of(SpanView span, Request.Grouping grouping) {
        long nanos = span.durationNanos();
        SpanView.Failure failure = span.failure();
        return new Cell(
                ownerOf(span.pid(), span.tid(), grouping),
                span.comm(),
                span.endNanos(),
                span.workload(),
                failure == null ? null : failure.name().text(),
                nanos == SpanView.UNKNOWN ? UNTIMED : bucketOf(nanos),
                1,
                nanos,
                nanos,
                nanos,
                span.overheadNanos(),
                OptionalLong.empty());
    }

    public static Cell of(Origin origin, Request.Grouping grouping) {
        int owner = ownerOf(origin.pid(), origin.tid(), grouping);
        return new Cell(
                owner,
                new Label(origin.comm()),
                origin.timeNanos(),
                origin.workload().orElse(null),
                null,
                UNTIMED,
                1,
                0,
                0,
                0,
                0,
                OptionalLong.empty());
    }

    public static Cell of(Event.Request request, Request.Grouping grouping) {
        Origin origin = request.origin();
        long nanos = request.elapsedNanos();
        return new Cell(
                ownerOf(origin.pid(), origin.tid(), grouping),
                new Label(origin.comm()),
                request.endNanos(),
                origin.workload().orElse(null),
                request.error().orElse(null),
                request.unfinished().isPresent() ? UNTIMED : bucketOf(nanos),
                1,
                nanos,
                nanos,
                nanos,
                0,
                OptionalLong.empty());
    }

    Cell withAmount(OptionalLong added) {
        return new Cell(owner, comm, seen, workload, error, bucket, count, total, min, max, cost, added);
    }

    private static int ownerOf(int pid, int tid, Request.Grouping grouping) {
        return switch (grouping) {
            case TOGETHER, BY_UNIT, BY_CONTAINER, BY_POD -> 0;
            case BY_PROCESS -> pid;
            case BY_THREAD -> tid;
        };
    }

    /** The bucket of a duration. It must agree with bucket_of in the BPF programs. */
    private static int bucketOf(long nanos) {
        int shift = Math.max(0, Long.SIZE - 1 - Long.numberOfLeadingZeros(nanos) - Abi.BUCKET_BITS);
        return (shift << Abi.BUCKET_BITS) + (int) (nanos >> shift);
    }
}
