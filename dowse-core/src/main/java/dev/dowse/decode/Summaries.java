package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.capture.Delivery;
import dev.dowse.event.Event;
import dev.dowse.event.SummaryRow;
import dev.dowse.plan.Plan;
import dev.dowse.request.Request;
import dev.dowse.stream.Label;
import dev.dowse.stream.SpanView;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Keeps the summary of the whole trace, and that of the present interval. */
final class Summaries {
    private final Plan plan;
    private final Request.Grouping grouping;
    private final Map<Integer, ByteBuffer> groups = new HashMap<>();
    private final Tally whole;
    private final long began;
    private Tally interval;
    private long intervalStart;
    private long count;

    Summaries(Plan plan, Request.Grouping grouping, long began) {
        this.plan = plan;
        this.grouping = grouping;
        this.whole = new Tally(plan.probes().all(), grouping, groups);
        this.interval = new Tally(plan.probes().all(), grouping, groups);
        this.began = began;
        this.intervalStart = began;
    }

    private void add(Delivery.Cell cell) {
        count += cell.count();
        whole.add(cell);
        interval.add(cell);
    }

    /** For when the kernel does not summarise: counts the event whose record starts at {@code at}. */
    void add(ByteBuffer data, int at, int id, boolean compat, int error, long nanos) {
        int owner =
                switch (grouping) {
                    case TOGETHER -> 0;
                    case BY_PROCESS -> data.getInt(at + Abi.Header.PID);
                    case BY_THREAD -> data.getInt(at + Abi.Header.TID);
                };
        int bucket = nanos == SpanView.UNKNOWN ? Abi.BUCKET_UNTIMED : Tally.bucketOf(nanos);
        int type = data.getChar(at + Abi.Header.TYPE);
        long time = data.getLong(at + Abi.Header.TIME);
        Label comm = ThreadState.commOf(data, at);
        add(new Delivery.Cell(type, id, compat, owner, comm, time, error, bucket, 1, nanos, nanos, nanos, 0));
    }

    /** The summaries that are due with these cells. */
    List<Event.Summary> add(Delivery.Cells cells, long untilNanos) {
        groups.putAll(cells.groups());
        cells.cells().forEach(this::add);
        List<Event.Summary> due = new ArrayList<>();
        List<SummaryRow> rows = plan.request().summaryInterval().isPresent() ? interval.rows() : null;
        if (rows != null && (!cells.last() || !rows.isEmpty())) {
            due.add(new Event.Summary(intervalStart, untilNanos, false, rows));
        }
        interval = new Tally(plan.probes().all(), grouping, groups);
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
