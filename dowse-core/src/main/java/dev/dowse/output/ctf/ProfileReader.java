package dev.dowse.output.ctf;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Wait;
import dev.dowse.event.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Puts a piece's profiles together from their rows. It is the mirror of {@link ProfileWriter}. */
final class ProfileReader {
    /** A bound on the memory for workloads and for one interval's rows, by {@link Layout#weight}. */
    private static final long HEAVIEST = 256 << 20;

    /** A thread without its rows, and those that have been read. */
    private record Begun(ThreadProfile thread, List<ThreadProfile.Row> rows) {}

    private final List<Workload> workloads = new ArrayList<>();
    private final List<Begun> threads = new ArrayList<>();
    private long workloadsWeight;
    private long rowsWeight;

    void defineWorkload(StoredEvent event) throws Damage {
        StoredFields fields = StoredFields.of(event);
        workloadsWeight += Layout.weight(event.size());
        Damage.unless(
                fields.number("id") == workloads.size() && workloadsWeight <= HEAVIEST,
                "its workloads are out of order");
        workloads.add(new Workload(
                fields.optionalText("unit"),
                fields.has("container")
                        ? Optional.of(new Workload.Container(
                                fields.text("container"),
                                fields.text("container_id"),
                                fields.optionalText("image"),
                                fields.text("runtime")))
                        : Optional.empty(),
                fields.has("pod")
                        ? Optional.of(
                                new Workload.Pod(fields.text("namespace"), fields.text("pod"), fields.text("pod_uid")))
                        : Optional.empty()));
    }

    void addRow(StoredEvent event, StackReader stacks) throws Damage {
        StoredFields fields = StoredFields.of(event);
        if (fields.has("threads")) {
            threads.add(new Begun(
                    new ThreadProfile(
                            event.pid(),
                            event.tid(),
                            event.comm().text(),
                            Optional.ofNullable(event.title),
                            workloadOf(fields),
                            fields.id("threads"),
                            List.of()),
                    new ArrayList<>()));
        }
        rowsWeight += Layout.weight(event.size());
        Damage.unless(rowsWeight <= HEAVIEST, "a profile is too large");
        Stack stack = stacks.get(event.stack);
        if (stack == null || threads.isEmpty()) {
            throw new Damage("a profile's row has no stack or no thread");
        }
        Activity activity = EventReader.activity(fields, "activity");
        threads.getLast()
                .rows()
                .add(new ThreadProfile.Row(
                        activity,
                        stack,
                        activity == Activity.RUNNING ? Wait.NONE : EventReader.cause(fields, stacks),
                        Optional.ofNullable(event.inside),
                        fields.amount("count"),
                        fields.amount("duration_ns")));
    }

    private Optional<Workload> workloadOf(StoredFields fields) throws Damage {
        if (!fields.has("workload")) {
            return Optional.empty();
        }
        Damage.unless(fields.amount("workload") < workloads.size(), "a workload is used before it is defined");
        return Optional.of(workloads.get(fields.id("workload")));
    }

    /** Takes the event that ends an interval at this time. */
    Event.Profile finish(StoredEvent event, long endNanos) throws Damage {
        List<ThreadProfile> whole = threads.stream()
                .map(begun -> begun.thread().withRows(begun.rows()))
                .toList();
        threads.clear();
        rowsWeight = 0;
        return new Event.Profile(endNanos - StoredFields.of(event).amount("duration_ns"), endNanos, whole);
    }
}
