package dev.dowse.output.ctf;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Workload;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Writes the profiles of intervals into a piece, which defines each workload once. {@link ProfileReader} is its mirror. */
final class ProfileWriter {
    private final PieceWriter piece;
    private final StackWriter stacks;
    private final Map<Workload, Integer> workloads = new HashMap<>();

    ProfileWriter(PieceWriter piece, StackWriter stacks) {
        this.piece = piece;
        this.stacks = stacks;
    }

    void write(Event.Profile profile) throws IOException {
        for (ThreadProfile thread : profile.threads()) {
            write(thread, new Origin(profile.endNanos(), thread.pid(), thread.tid(), thread.comm(), 0));
        }
        piece.begin(EventClass.Subject.of(ClassKind.PROFILE), new Origin(profile.endNanos(), 0, 0, "", 0), 0)
                .fields()
                .field("duration_ns")
                .unsigned(profile.endNanos() - profile.startNanos());
        piece.add();
    }

    private void write(ThreadProfile thread, Origin origin) throws IOException {
        int workload =
                thread.workload().isPresent() ? numberOf(thread.workload().get()) : -1;
        boolean isFirst = true;
        for (ThreadProfile.Row row : thread.rows()) {
            int stack = stacks.numberOf(row.stack());
            int wakerStack = stacks.numberOf(EventWriter.wakerStack(row.cause()));
            Encoder out = piece.begin(EventClass.Subject.of(ClassKind.PROFILE_ROW), origin, 0);
            out.extra(Extra.STACK).index(stack);
            out.optional(Extra.INSIDE.field, row.inside());
            if (isFirst) {
                out.optional(Extra.TITLE.field, thread.title());
            }
            out.fields();
            if (isFirst) {
                out.field("threads").index(thread.threads());
                if (workload >= 0) {
                    out.field("workload").index(workload);
                }
            }
            out.field("activity").symbol(row.activity().label());
            out.field("count").unsigned(row.count());
            out.field("duration_ns").unsigned(row.nanos());
            if (row.activity() != Activity.RUNNING) {
                EventWriter.cause(row.cause(), wakerStack, out);
            }
            piece.add();
            isFirst = false;
        }
    }

    private int numberOf(Workload workload) throws IOException {
        Integer known = workloads.get(workload);
        if (known != null) {
            return known;
        }
        int number = workloads.size();
        workloads.put(workload, number);
        Encoder out = piece.begin(ClassKind.WORKLOAD);
        out.field("id").index(number);
        out.optional("unit", workload.unit());
        workload.container().ifPresent(container -> {
            out.field("container").text(container.name());
            out.field("container_id").text(container.id());
            out.optional("image", container.image());
            out.field("runtime").text(container.runtime());
        });
        workload.pod().ifPresent(pod -> {
            out.field("namespace").text(pod.namespace());
            out.field("pod").text(pod.name());
            out.field("pod_uid").text(pod.uid());
        });
        piece.add();
        return number;
    }
}
