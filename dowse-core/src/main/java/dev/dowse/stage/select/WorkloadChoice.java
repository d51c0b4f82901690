package dev.dowse.stage.select;

import dev.dowse.event.Value;
import dev.dowse.event.Workload;
import dev.dowse.request.Target;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Tells what belongs to one unit, container or pod, by the names that were recorded with it. */
final class WorkloadChoice {
    private static final int MOST_NAMED = 20;

    /** A shorter name, such as db, would often be the start of another container's id. */
    private static final int SHORTEST_ID = 6;

    private final String part;
    private final String wanted;
    private final Predicate<String> isWanted;
    private final SortedSet<String> others = new TreeSet<>();
    private boolean hasMatched;

    private WorkloadChoice(String part, String wanted, Predicate<String> isWanted) {
        this.part = part;
        this.wanted = wanted;
        this.isWanted = isWanted.or(wanted::equals);
    }

    /** Empty for any other target. */
    static Optional<WorkloadChoice> of(Target target) {
        return Optional.ofNullable(
                switch (target) {
                    case Target.Unit(String name) -> new WorkloadChoice("unit", name, (name + ".service")::equals);
                    case Target.Container(String name) -> new WorkloadChoice("container", name, _ -> false);
                    case Target.Pod pod -> new WorkloadChoice("pod", pod.toString(), name -> name.endsWith("/" + pod));
                    default -> null;
                });
    }

    boolean takes(Optional<Workload> workload) {
        boolean hasId = part.equals("container")
                && workload.flatMap(Workload::container)
                        .filter(container ->
                                wanted.length() >= SHORTEST_ID && container.id().startsWith(wanted))
                        .isPresent();
        hasMatched |= hasId;
        return hasId
                || workload.flatMap(around -> around.part(part))
                        .filter(this::takes)
                        .isPresent();
    }

    boolean takes(Value.@Nullable Struct context) {
        return context != null && context.fields().get(part) instanceof Value.Text name && takes(name.text());
    }

    private boolean takes(String name) {
        boolean matches = isWanted.test(name);
        hasMatched |= matches;
        if (!hasMatched && !name.isEmpty() && others.size() < MOST_NAMED) {
            others.add(name);
        }
        return matches;
    }

    /** What to say once all has been read, if nothing has matched. */
    Optional<String> notice() {
        return hasMatched
                ? Optional.empty()
                : Optional.of("nothing that was selected is of the " + part + " " + wanted + "; "
                        + (others.isEmpty()
                                ? "events have theirs only if '" + part + "' was in their context"
                                : "there are " + String.join(", ", others)));
    }
}
