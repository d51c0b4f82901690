package dev.dowse.plan;

import dev.dowse.language.expr.Routines;
import dev.dowse.language.expr.Term;
import dev.dowse.request.EventSpec;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * All of a plan's probes. Probes and sites are in the order of their indexes.
 *
 * @param usesTrampoline whether returns are caught by the kernel's trampoline, and not at exit instructions
 * @param filters the probes' filters, by which plans that are added later avoid reporting the same hits
 */
public record Probes(
        List<Probe> all,
        List<Site> sites,
        List<ProbedFile> files,
        List<KernelSite> inKernel,
        Routines routines,
        boolean usesTrampoline,
        SilentProbes silences,
        Map<Overlaps.Likeness, Set<Term>> filters) {
    public boolean isEmpty() {
        return all.isEmpty();
    }

    public boolean areInUserCode() {
        return !sites.isEmpty();
    }

    public boolean opensCalls() {
        return all.stream().anyMatch(Probe::opensCall);
    }

    /** Whether any calls are reported; false if they are followed only for {@code --inside}. */
    public boolean reportsCalls() {
        return all.stream().anyMatch(probe -> probe.opensCall() && probe.kind() != EventSpec.Probe.Kind.INSIDE);
    }

    public boolean areBound() {
        return files.stream().anyMatch(file -> file.pid() != ProbedFile.EVERYONE);
    }

    public boolean areInGo() {
        return sites.stream().anyMatch(Site::isGo);
    }

    /** The room that an open call needs for its items, in whole words. */
    public int keptData() {
        int most = all.stream()
                .filter(Probe::opensCall)
                .mapToInt(probe -> probe.evaluation().entrySize())
                .max()
                .orElse(0);
        return Math.ceilDiv(most, Long.BYTES) * Long.BYTES;
    }
}
