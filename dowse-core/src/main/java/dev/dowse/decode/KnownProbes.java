package dev.dowse.decode;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.stream.Label;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Probe;
import dev.dowse.request.EventSpec;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The probes that records can name: the plan's own, and those that have been added since. */
final class KnownProbes {
    private record Group(List<Probe> probes, Optional<String> name) {}

    private static final Group NONE = new Group(List.of(), Optional.empty());

    private final List<Probe> own;
    private final NavigableMap<Integer, Group> added = new TreeMap<>();
    private Group last = NONE;
    private int lastFirst;

    KnownProbes(Plan plan) {
        own = plan.probes().all();
    }

    void add(Plan plan, Optional<String> name) {
        add(plan.firstProbe(), plan.probes().all(), name);
    }

    /** Adds the probes that a layer has in new files. They can take the ids of some that are long gone. */
    void extend(int layer, int first, List<Probe> probes) {
        added.subMap(first, first + probes.size()).clear();
        last = NONE;
        add(first, probes, added.getOrDefault(layer, NONE).name());
    }

    /** A kprobe and a kretprobe that get one name are told apart as LTTng does. */
    private void add(int first, List<Probe> probes, Optional<String> name) {
        boolean isPair = probes.stream()
                .map(Probe::kind)
                .collect(Collectors.toSet())
                .equals(Set.of(EventSpec.Probe.Kind.KPROBE, EventSpec.Probe.Kind.KRETPROBE));
        List<Probe> named = probes.stream()
                .map(probe -> name.map(given -> probe.named(new Label(
                                !isPair
                                        ? given
                                        : given
                                                + (probe.kind() == EventSpec.Probe.Kind.KPROBE
                                                        ? "_entry"
                                                        : "_return"))))
                        .orElse(probe))
                .toList();
        added.put(first, new Group(named, name));
    }

    void remove(Plan plan) {
        added.subMap(plan.firstProbe(), true, plan.firstProbe() + plan.probes().idCount(), true)
                .clear();
    }

    Probe get(int id) {
        return id < own.size() ? own.get(id) : groupOf(id).probes().get(id - lastFirst);
    }

    boolean isNamed(int id) {
        return id >= own.size() && groupOf(id).name().isPresent();
    }

    private Group groupOf(int id) {
        if (id < lastFirst || id - lastFirst >= last.probes().size()) {
            Map.Entry<Integer, Group> found = requireNonNull(added.floorEntry(id));
            lastFirst = found.getKey();
            last = found.getValue();
        }
        return last;
    }
}
