package dev.dowse.plan;

import dev.dowse.expr.Evaluation;
import dev.dowse.kernel.KernelPlace;
import dev.dowse.kernel.Tracepoint;
import dev.dowse.place.Suggestions;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import dev.dowse.stream.Label;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;

/** The probes in the kernel, as they are added. */
final class KernelProbes {
    private record Hook(EventSpec.Probe.Kind kind, String object, String name, long tracepoint) {}

    private final KernelPlaces places = new KernelPlaces();
    private final List<Probe> all;
    private final Set<String> notices;

    /** Two patterns that find one hook make one probe, if they ask the same of it. */
    private final Map<Hook, SequencedMap<EventSpec.Probe, Probe>> hooks = new LinkedHashMap<>();

    /** {@code all} is the plan's list of probes. */
    KernelProbes(List<Probe> all, Set<String> notices) {
        this.all = all;
        this.notices = notices;
    }

    void add(PlaceCompiler compiler) {
        EventSpec.Probe spec = compiler.spec();
        List<KernelPlace> found = places.find(spec);
        Map<String, List<String>> skipped = new LinkedHashMap<>();
        for (KernelPlace place : found) {
            Hook hook = new Hook(
                    spec.kind(), place.object(), place.name(), place instanceof Tracepoint point ? point.id() : 0);
            switch (compiler.at(place)) {
                case PlaceCompiler.Result.Skipped(String reason) ->
                    skipped.computeIfAbsent(reason, _ -> new ArrayList<>()).add(place.name());
                case PlaceCompiler.Result.Compiled(Evaluation evaluation) ->
                    hooks.computeIfAbsent(hook, _ -> new LinkedHashMap<>())
                            .computeIfAbsent(spec.anywhere(), _ -> probe(hook, evaluation));
            }
        }
        compiler.requireSense();
        skipped.forEach((reason, names) -> {
            String message = Suggestions.few(names) + ": " + reason;
            if (names.size() == found.size()) {
                throw new RequestException("cannot probe " + message);
            }
            notices.add("not probing " + message);
        });
    }

    private Probe probe(Hook hook, Evaluation evaluation) {
        all.add(new Probe(
                all.size(),
                hook.kind(),
                new Label(hook.object()),
                new Label(hook.name()),
                Optional.empty(),
                List.of(),
                evaluation,
                false,
                false));
        return all.getLast();
    }

    /** They are numbered from {@code first}. */
    List<KernelSite> sites(int first) {
        List<KernelSite> sites = new ArrayList<>();
        hooks.forEach((hook, probes) -> sites.add(new KernelSite(
                first + sites.size(),
                hook.kind(),
                hook.object(),
                hook.name(),
                hook.tracepoint(),
                List.copyOf(probes.values()))));
        return List.copyOf(sites);
    }
}
