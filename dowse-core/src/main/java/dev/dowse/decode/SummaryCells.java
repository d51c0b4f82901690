package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.decode.syscall.Errors;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.Value;
import dev.dowse.event.Workload;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.language.expr.Shape;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Probe;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Mode;
import dev.dowse.service.Workloads;
import dev.dowse.stage.summary.Cell;
import dev.dowse.stage.summary.Subject;
import dev.dowse.stage.summary.Summariser;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;

/** Names what the BPF programs have counted, for the stage that summarises. */
final class SummaryCells {
    private final KnownProbes probes;
    private final Mode.Summary summary;
    private final Workloads workloads;
    private final Summariser summariser;

    /** The items that each number stands for, in a summary by value. */
    private final Map<Integer, ByteBuffer> groups = new HashMap<>();

    SummaryCells(Plan plan, KnownProbes probes, Summariser summariser) {
        this.summary = plan.request().mode().summary().orElseThrow();
        this.workloads = plan.scope().workloads();
        this.probes = probes;
        this.summariser = summariser;
        plan.probes().all().stream()
                .filter(probe -> probe.kind() != EventSpec.Probe.Kind.INSIDE)
                .forEach(probe -> summariser.expect(probe.name().text(), Subject.kindOf(probe.kind())));
    }

    /** Takes the cells of one interval, and ends it. */
    void add(Delivery.Cells cells, long untilNanos) throws IOException {
        groups.putAll(cells.groups());
        cells.cells().forEach(this::add);
        summariser.endInterval(untilNanos, cells.last());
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
        Workload workload = cell.cgroup() == 0 ? null : workloads.of(cell.cgroup());
        summariser.add(
                workload == null ? subject : subject.in(Optional.of(withWorkload(subject.group(), workload))),
                new Cell(
                        subject.group().isPresent() ? 0 : cell.owner(),
                        cell.comm(),
                        cell.seen(),
                        workload,
                        cell.error() == 0
                                ? null
                                : Errors.of(cell.error()).name().text(),
                        cell.bucket() == Abi.BUCKET_UNTIMED ? Cell.UNTIMED : cell.bucket(),
                        cell.count(),
                        cell.total(),
                        cell.min(),
                        cell.max(),
                        cell.cost(),
                        OptionalLong.empty()));
    }

    /** A probe's group with the parts of a workload among its values. The group of all the rest stays without values. */
    private Value.Struct withWorkload(Optional<Value.Struct> computed, Workload workload) {
        SequencedMap<String, Value> values = new LinkedHashMap<>();
        if (computed.filter(group -> group.fields().isEmpty()).isEmpty()) {
            for (EventSpec.Probe.Argument wanted : summary.values()) {
                (Workload.PARTS.contains(wanted.expression())
                                ? Optional.of(workload.valueOf(wanted.expression()))
                                : computed.map(group -> group.fields().get(wanted.name())))
                        .ifPresent(value -> values.put(wanted.name(), value));
            }
        }
        return new Value.Struct(values);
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
}
