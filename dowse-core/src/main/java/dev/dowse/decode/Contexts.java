package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.event.Origin;
import dev.dowse.event.Value;
import dev.dowse.event.Workload;
import dev.dowse.plan.ContextFields;
import dev.dowse.service.Workloads;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes values of the {@code struct context} behind a record. */
final class Contexts {
    private final List<ContextFields.Field> fields;
    private final List<ContextFields.Count> counts;
    private final Workloads workloads;
    private final boolean namesWorkloads;
    private final byte[] lastBytes = new byte[Abi.Context.BYTES];
    private @Nullable Context last;

    /** The context of an event whose record has none. */
    final Context missing;

    /** A context's fields, and the workload that some of them name. Each is null unless it was asked for and is known. */
    record Context(Value.@Nullable Struct fields, @Nullable Workload workload) {
        Origin addTo(Origin origin) {
            return origin.withContext(fields).withWorkload(workload);
        }
    }

    Contexts(ContextFields asked, Workloads workloads) {
        this.workloads = workloads;
        namesWorkloads = asked.namesWorkloads();
        fields = asked.all();
        counts = asked.counts();
        missing = new Context(
                fields.isEmpty() ? null : struct(_ -> new Value.Unavailable("the thread was not at hand")), null);
    }

    Context read(ByteBuffer data, int at) {
        // Without counts, the room for them holds whatever was in the ring.
        int from = counts.isEmpty() ? Abi.Context.CGROUP : 0;
        Workload workload = namesWorkloads ? workloads.of(data.getLong(at + Abi.Context.CGROUP)) : null;
        if (last == null
                || !Objects.equals(workload, last.workload)
                || !Arrays.equals(data.array(), at + from, at + lastBytes.length, lastBytes, from, lastBytes.length)) {
            data.get(at, lastBytes);
            Value.Struct values = struct(field -> switch (field) {
                case ContextFields.Attribute attribute -> attribute(attribute, data, at);
                case ContextFields.Count count -> count(counts.indexOf(count), data, at);
            });
            last = new Context(values, workload);
        }
        return last;
    }

    private Value.Struct struct(Function<ContextFields.Field, Value> value) {
        SequencedMap<String, Value> values = new LinkedHashMap<>();
        fields.forEach(field -> values.put(field.label(), value.apply(field)));
        return new Value.Struct(values);
    }

    private Value attribute(ContextFields.Attribute attribute, ByteBuffer data, int at) {
        return switch (attribute) {
            case PPID -> new Value.Signed(data.getInt(at + Abi.Context.PPID));
            case UID -> new Value.Unsigned(Integer.toUnsignedLong(data.getInt(at + Abi.Context.UID)));
            case GID -> new Value.Unsigned(Integer.toUnsignedLong(data.getInt(at + Abi.Context.GID)));
            case VPID -> new Value.Signed(data.getInt(at + Abi.Context.INNER_PID));
            case VTID -> new Value.Signed(data.getInt(at + Abi.Context.INNER_TID));
            case PRIO -> new Value.Signed(data.getInt(at + Abi.Context.PRIORITY));
            case NICE -> new Value.Signed(data.getInt(at + Abi.Context.NICE));
            case UNIT, CONTAINER, POD ->
                workloads.of(data.getLong(at + Abi.Context.CGROUP)).valueOf(attribute.label());
            case CGROUP -> cgroup(data.getLong(at + Abi.Context.CGROUP));
        };
    }

    private static Value count(int number, ByteBuffer data, int at) {
        return (data.getInt(at + Abi.Context.COUNTED) >> number & 1) == 0
                ? new Value.Unavailable("not counting")
                : new Value.Unsigned(data.getLong(at + Abi.Context.COUNTS + number * Long.BYTES));
    }

    private Value cgroup(long id) {
        return workloads
                .pathOf(id)
                .<Value>map(Value.Text::new)
                .orElseGet(() -> new Value.Unavailable("cgroup " + id + " is gone, or is not mounted here"));
    }
}
