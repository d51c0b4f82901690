package dev.dowse.plan;

import dev.dowse.event.stream.Label;
import dev.dowse.language.expr.Evaluation;
import dev.dowse.language.expr.Routines;
import dev.dowse.plan.kernel.KernelPlace;
import dev.dowse.plan.kernel.KernelPlaces;
import dev.dowse.plan.kernel.Tracepoint;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Suggestions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;

/** The probes in the kernel, as they are added. */
final class KernelProbes {
    private record Hook(EventSpec.Probe.Kind kind, String object, String name, long tracepoint, List<Integer> texts) {
        static Hook of(EventSpec.Probe.Kind kind, KernelPlace place) {
            return place instanceof Tracepoint point
                    ? new Hook(kind, place.object(), place.name(), point.id(), point.texts())
                    : new Hook(kind, place.object(), place.name(), 0, List.of());
        }
    }

    private final KernelPlaces places = new KernelPlaces();
    private final List<Probe> all;
    private final Set<String> notices;
    private final Map<Hook, Integer> awaitedTexts = new HashMap<>();
    private final Set<Hook> resuming = new HashSet<>();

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
            Hook hook = Hook.of(spec.kind(), place);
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

    /**
     * Lets a script's probes on a syscall's entry wait for its exit, if they read a text that only the call brings into
     * memory; see late_entries.h. Nothing waits if another probe could fire in between, and so miss the effects of the
     * delayed ones.
     */
    void awaitTexts(Routines routines) {
        if (!hooks.keySet().stream().allMatch(hook -> hook.object().equals("syscalls"))) {
            return;
        }
        Map.copyOf(hooks).forEach((hook, probes) -> {
            int words = hook.texts().stream()
                    .filter(offset -> probes.values().stream()
                            .anyMatch(probe ->
                                    routines.readsTextAt(probe.evaluation().onEntry(), offset)))
                    .mapToInt(offset -> 1 << (offset / Long.BYTES))
                    .sum();
            if (words != 0 && !hook.name().startsWith("sys_enter_execve")) {
                String name = hook.name().replace("sys_enter_", "sys_exit_");
                EventSpec.Probe spec =
                        new EventSpec.Probe(hook.kind(), hook.object(), name, List.of(), false, Optional.empty());
                Hook exit = Hook.of(hook.kind(), places.find(spec).getFirst());
                hooks.putIfAbsent(exit, new LinkedHashMap<>());
                awaitedTexts.put(hook, words);
                resuming.add(exit);
            }
        });
    }

    /** The sites of all the hooks, numbered from {@code first}. */
    List<KernelSite> sites(int first) {
        List<KernelSite> sites = new ArrayList<>();
        hooks.forEach((hook, probes) -> sites.add(new KernelSite(
                first + sites.size(),
                hook.kind(),
                hook.object(),
                hook.name(),
                hook.tracepoint(),
                List.copyOf(probes.values()),
                awaitedTexts.getOrDefault(hook, 0),
                resuming.contains(hook))));
        return List.copyOf(sites);
    }
}
