package dev.dowse.plan;

import dev.dowse.binary.elf.FileId;
import dev.dowse.language.expr.Term;
import dev.dowse.linux.proc.Task;
import dev.dowse.plan.kernel.KernelPlace;
import dev.dowse.plan.place.Place;
import dev.dowse.request.EventSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes events that ask the same of one place report each hit once: a probe passes over the hits that an earlier one takes.
 * Each keeps its own breakpoint and filter, so that one can be taken out of a running trace while the other goes on.
 */
final class Overlaps {
    sealed interface Where {}

    record InFile(FileId file, Place.Kind kind, long address, int view, int line, String inlined) implements Where {
        static InFile of(FileId file, Place place) {
            String inlined = place.kind() == Place.Kind.INLINED ? place.name() : "";
            return new InFile(
                    file,
                    place.kind(),
                    place.address(),
                    place.spot().view(),
                    place.spot().line(),
                    inlined);
        }
    }

    record InKernel(String object, String name) implements Where {
        static InKernel of(KernelPlace place) {
            return new InKernel(place.object(), place.name());
        }
    }

    /** What makes two probes' events alike. */
    record Likeness(
            Where where, EventSpec.Probe.Kind kind, List<EventSpec.Probe.Argument> values, boolean showsParameters) {}

    private final Claims claims;
    private final int owner;
    private final List<Task> processes;
    private final Map<Likeness, Set<Term>> filters = new HashMap<>();

    /** {@code owner} is the plan's {@link Plan#firstProbe}, and its bound probes are for {@code processes}. */
    Overlaps(Claims claims, int owner, List<Task> processes) {
        this.claims = claims;
        this.owner = owner;
        this.processes = processes;
    }

    /** The conditions under which an earlier probe reports such a hit. */
    List<Term> rivalsOf(Likeness likeness) {
        List<Term> rivals = new ArrayList<>(filters.getOrDefault(likeness, Set.of()));
        rivals.addAll(claims.before(owner, likeness, processes));
        return rivals;
    }

    void add(Likeness likeness, Term filter) {
        filters.computeIfAbsent(likeness, _ -> new LinkedHashSet<>()).add(filter);
    }

    Map<Likeness, Set<Term>> filters() {
        return filters;
    }
}
