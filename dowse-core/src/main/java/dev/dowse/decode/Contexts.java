package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.event.Origin;
import dev.dowse.event.Value;
import dev.dowse.event.Workload;
import dev.dowse.linux.proc.Cgroups;
import dev.dowse.linux.proc.Task;
import dev.dowse.plan.ContextFields;
import dev.dowse.service.Workloads;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes values of the {@code struct context} behind a record. */
final class Contexts {
    private static final int MOST_PROCESSES = 1 << 14;
    private static final Value NOT_AT_HAND = new Value.Unavailable("the thread was not at hand");

    private final List<ContextFields.Field> fields;
    private final List<ContextFields.Count> counts;
    private final Workloads workloads;
    private final boolean namesWorkloads;
    private final byte[] lastBytes = new byte[Abi.Context.BYTES];
    private @Nullable Context last;
    private int lastPid;

    /** The cgroup in which each process was last seen, or 0 if it was not found. Kept only where workloads are named. */
    private final Map<Integer, Long> cgroups = new HashMap<>();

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
        missing = new Context(fields.isEmpty() ? null : struct(_ -> NOT_AT_HAND), null);
    }

    /** The context behind a record of this process. */
    Context read(int pid, ByteBuffer data, int at) {
        long cgroup = data.getLong(at + Abi.Context.CGROUP);
        // Without counts, the room for them holds whatever was in the ring.
        int from = counts.isEmpty() ? Abi.Context.CGROUP : 0;
        Workload workload = namesWorkloads ? workloads.of(cgroup) : null;
        if (workload != null && (pid != lastPid || last == null || !workload.equals(last.workload))) {
            lastPid = pid;
            note(pid, cgroup);
        }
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

    private void note(int pid, long cgroup) {
        if (cgroups.size() == MOST_PROCESSES) {
            cgroups.clear();
        }
        cgroups.put(pid, cgroup);
    }

    /** Says that a process has ended, so that its id may come to be another's. */
    void forget(int pid) {
        cgroups.remove(pid);
        lastPid = 0;
    }

    /** The context of a call that a sweep, or the end of another thread, has reported. Only its workload is known. */
    Context ofOpenCall(int pid) {
        if (!cgroups.containsKey(pid)) {
            note(
                    pid,
                    Cgroups.of(Set.of(new Task(pid))).stream()
                            .mapToLong(Cgroups.Node::id)
                            .findFirst()
                            .orElse(0));
        }
        long cgroup = cgroups.getOrDefault(pid, 0L);
        if (cgroup == 0) {
            return missing;
        }
        Workload workload = workloads.of(cgroup);
        return new Context(
                struct(field -> Workload.PARTS.contains(field.label()) ? workload.valueOf(field.label()) : NOT_AT_HAND),
                workload);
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
