package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.capture.Delivery;
import dev.dowse.decode.syscall.Errors;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.language.expr.Shape;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Probe;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.stage.summary.Cell;
import dev.dowse.stage.summary.Subject;
import dev.dowse.stage.summary.Tallies;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Names what the kernel has counted, and counts the events where it cannot. */
final class Summaries {
    private final List<Probe> probes;
    private final Request.Grouping grouping;
    private final Tallies tallies;

    /** The items that each number stands for, in a summary by value. */
    private final Map<Integer, ByteBuffer> groups = new HashMap<>();

    Summaries(Plan plan, Request.Grouping grouping, long began) {
        this.probes = plan.probes().all();
        this.grouping = grouping;
        this.tallies = new Tallies(grouping, plan.request().summaryInterval().isPresent(), began);
        probes.stream()
                .filter(probe -> probe.kind() != EventSpec.Probe.Kind.INSIDE)
                .forEach(probe -> tallies.expectProbe(probe.name().text(), Subject.kindOf(probe.kind())));
    }

    /** For when the kernel does not summarise. */
    void add(RecordView span, int id) {
        tallies.add(
                span.kind() == SpanView.Kind.SYSCALL
                        ? Subject.syscall(span.name().text())
                        : subjectOf(probes.get(id), 0),
                Cell.of(span, grouping),
                span.stack());
    }

    void addFault(ByteBuffer data, int at, @Nullable Stack stack) {
        tallies.add(
                Subject.fault(data.getInt(at + Abi.Fault.MAJOR) != 0),
                Cell.of(ProcessRecords.origin(data, at), grouping),
                stack);
    }

    /** The summaries that are due with these cells. */
    List<Event.Summary> add(Delivery.Cells cells, long untilNanos) {
        groups.putAll(cells.groups());
        cells.cells().forEach(this::add);
        return tallies.until(untilNanos, cells.last());
    }

    private void add(Delivery.Cell cell) {
        Subject subject =
                switch (cell.type()) {
                    case Abi.RECORD_SYSCALL ->
                        Subject.syscall(SyscallTable.get()
                                .signature(cell.id(), cell.compat())
                                .name()
                                .text());
                    case Abi.RECORD_FAULT -> Subject.fault(cell.id() != 0);
                    default -> subjectOf(probes.get(cell.id()), cell.owner());
                };
        tallies.add(
                subject,
                new Cell(
                        subject.group().isPresent() ? 0 : cell.owner(),
                        cell.comm(),
                        cell.seen(),
                        cell.error() == 0
                                ? null
                                : Errors.of(cell.error()).name().text(),
                        cell.bucket() == Abi.BUCKET_UNTIMED ? Cell.UNTIMED : cell.bucket(),
                        cell.count(),
                        cell.total(),
                        cell.min(),
                        cell.max(),
                        cell.cost()),
                null);
    }

    private Subject subjectOf(Probe probe, int group) {
        List<Shape.Field> fields = probe.evaluation().groups();
        return new Subject(
                probe.name().text(),
                Subject.kindOf(probe.kind()),
                Optional.of(probe.object().text()),
                fields.isEmpty() ? Optional.empty() : Optional.of(group(fields, group)));
    }

    private Value.Struct group(List<Shape.Field> fields, int number) {
        ByteBuffer data = groups.getOrDefault(number, Chunks.NO_DATA);
        Items items = new Items();
        items.point(data, 0, data.limit());
        return ValueBuilder.fields(sink -> items.writeAll(data.limit() == 0 ? List.of() : fields, sink));
    }

    long count() {
        return tallies.count();
    }
}
