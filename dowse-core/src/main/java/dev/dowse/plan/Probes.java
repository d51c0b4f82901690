package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Routines;
import dev.dowse.language.expr.Term;
import dev.dowse.request.EventSpec;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * All of a plan's probes. Probes and sites are in the order of their indexes.
 *
 * @param patched the files with probes that the BPF programs do not see, and that have none of the {@code sites}
 * @param usesTrampoline whether returns are caught by the kernel's trampoline, and not at exit instructions
 * @param filters the probes' filters, by which plans that are added later avoid reporting the same hits
 */
public record Probes(
        List<Probe> all,
        List<Site> sites,
        List<ProbedFile> files,
        List<PatchedFile> patched,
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

    private Stream<Probe> unpatched() {
        BitSet elsewhere = new BitSet();
        patched.forEach(file -> file.probes().forEach(probe -> elsewhere.set(probe.index())));
        return all.stream().filter(probe -> !elsewhere.get(probe.index()));
    }

    /** Whether the BPF programs wait for any return. */
    public boolean opensCalls() {
        return unpatched().anyMatch(Probe::opensCall);
    }

    /** Whether any calls are reported; false if they are followed only for {@code --inside}. */
    public boolean reportsCalls() {
        return reportedCalls().findAny().isPresent();
    }

    /** Whether any of those calls is an event, and not only read for its plaintext. */
    public boolean showsCalls() {
        return reportedCalls().anyMatch(probe -> TlsProbes.roleOf(probe) == Abi.TLS_NONE);
    }

    private Stream<Probe> reportedCalls() {
        return unpatched().filter(probe -> probe.opensCall() && probe.kind() != EventSpec.Probe.Kind.INSIDE);
    }

    public boolean areBound() {
        return files.stream().anyMatch(file -> file.pid() != ProbedFile.EVERYONE);
    }

    public boolean areInGo() {
        return sites.stream().anyMatch(Site::isGo);
    }

    /** The room that an open call needs for its items, in whole words. */
    public int keptData() {
        int most = unpatched()
                .filter(Probe::opensCall)
                .mapToInt(probe -> probe.evaluation().entrySize())
                .max()
                .orElse(0);
        return Math.ceilDiv(most, Long.BYTES) * Long.BYTES;
    }
}
