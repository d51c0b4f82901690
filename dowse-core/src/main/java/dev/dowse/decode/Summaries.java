package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.capture.Delivery;
import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.SummaryRow;
import dev.dowse.plan.Plan;
import dev.dowse.request.Request;
import dev.dowse.stream.DistinctStacks;
import dev.dowse.stream.Label;
import dev.dowse.stream.SpanView;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps the summary of the whole trace, and that of the present interval. */
final class Summaries {

    private final Plan plan;
    private final Request.Grouping grouping;
    private final Map<Integer, ByteBuffer> groups = new HashMap<>();
    private final DistinctStacks stacks = new DistinctStacks(Integer.MAX_VALUE);
    private final Tally whole;
    private final long began;
    private Tally interval;
    private long intervalStart;
    private long count;

    Summaries(Plan plan, Request.Grouping grouping, long began) {
        this.plan = plan;
        this.grouping = grouping;
        this.whole = new Tally(plan.probes().all(), grouping, groups, stacks);
        this.interval = new Tally(plan.probes().all(), grouping, groups, stacks);
        this.began = began;
        this.intervalStart = began;
    }

    private void add(Delivery.Cell cell, Optional<Tally.Source> source) {
        count += cell.count();
        whole.add(cell, source);
        if (plan.request().summaryInterval().isPresent()) {
            interval.add(cell, source);
        }
    }

    /** For when the kernel does not summarise. */
    void add(RecordView span, int id, int error) {
        add(
                cell(
                        span.data,
                        span.at,
                        id,
                        span.has(Abi.SPAN_COMPAT),
                        span.comm(),
                        error,
                        span.durationNanos(),
                        span.overheadNanos()),
                source(span.comm(), span.stack()));
    }

    void addFault(ByteBuffer data, int at, @Nullable Stack stack) {
        Label comm = ThreadState.commOf(data, at);
        add(
                cell(data, at, data.getInt(at + Abi.Fault.MAJOR), false, comm, 0, SpanView.UNKNOWN, 0),
                source(comm, stack));
    }

    private Delivery.Cell cell(
            ByteBuffer data, int at, int id, boolean compat, Label comm, int error, long nanos, long cost) {
        int owner =
                switch (grouping) {
                    case TOGETHER -> 0;
                    case BY_PROCESS -> data.getInt(at + Abi.Header.PID);
                    case BY_THREAD -> data.getInt(at + Abi.Header.TID);
                };
        int bucket = nanos == SpanView.UNKNOWN ? Abi.BUCKET_UNTIMED : Tally.bucketOf(nanos);
        int type = data.get(at + Abi.Header.TYPE);
        long time = data.getLong(at + Abi.Header.TIME);
        return new Delivery.Cell(type, id, compat, owner, comm, time, error, bucket, 1, nanos, nanos, nanos, cost);
    }

    private Optional<Tally.Source> source(Label comm, @Nullable Stack stack) {
        if (stack == null) {
            return Optional.empty();
        }
        return Optional.of(new Tally.Source(comm.text(), stacks.numberOf(stack)));
    }

    /** The summaries that are due with these cells. */
    List<Event.Summary> add(Delivery.Cells cells, long untilNanos) {
        groups.putAll(cells.groups());
        cells.cells().forEach(cell -> add(cell, Optional.empty()));
        List<Event.Summary> due = new ArrayList<>();
        List<SummaryRow> rows = plan.request().summaryInterval().isPresent() ? interval.rows() : null;
        if (rows != null && (!cells.last() || !rows.isEmpty())) {
            due.add(new Event.Summary(intervalStart, untilNanos, false, rows));
        }
        interval = new Tally(plan.probes().all(), grouping, groups, stacks);
        intervalStart = untilNanos;
        if (cells.last()) {
            due.add(new Event.Summary(began, untilNanos, true, whole.rows()));
        }
        return due;
    }

    long count() {
        return count;
    }
}
