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
 * @param filters the probes' filters, which become their {@link Claims}
 * @param expected what the probes in later files will need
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
        Map<Overlaps.Likeness, Set<Term>> filters,
        Expected expected) {
    /** The least room in each table for the probes of later files. */
    private static final int SPARE = 8192;

    /** How many later sets of probes like the present one have room at least. */
    private static final int SPARE_SETS = 4;

    /** The size of a table that needs so many entries now. */
    public int withRoom(int entries) {
        return expected.isAny() ? entries + Math.max(SPARE, SPARE_SETS * entries) : entries;
    }

    /** How many ids its probes can come to have. */
    public int idCount() {
        return withRoom(all.size());
    }

    public boolean isEmpty() {
        return all.isEmpty() && !expected.isAny();
    }

    public boolean areInUserCode() {
        return !sites.isEmpty() || expected.isAny();
    }

    private Stream<Probe> unpatched() {
        BitSet elsewhere = new BitSet();
        patched.forEach(file -> file.probes().forEach(probe -> elsewhere.set(probe.index())));
        return all.stream().filter(probe -> !elsewhere.get(probe.index()));
    }

    /** Whether the BPF programs wait for any return. */
    public boolean opensCalls() {
        return expected.calls() || unpatched().anyMatch(Probe::opensCall);
    }

    /** Whether any calls are reported; false if they are followed only for {@code --inside}. */
    public boolean reportsCalls() {
        return expected.shownCalls()
                || expected.tls()
                || reportedCalls().findAny().isPresent();
    }

    /** Whether any of those calls is an event, and not only read for its plaintext. */
    public boolean showsCalls() {
        return expected.shownCalls() || reportedCalls().anyMatch(probe -> TlsProbes.roleOf(probe) == Abi.TLS_NONE);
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

    /** The most that an open call of these probes needs for its items. */
    public int keptByProbes() {
        return unpatched()
                .filter(Probe::opensCall)
                .mapToInt(probe -> probe.evaluation().entrySize())
                .max()
                .orElse(0);
    }

    /** The room that an open call has for its items, in whole words. */
    public int keptData() {
        int most = keptByProbes();
        // A later version of a function can have more parameters.
        most = expected.calls() ? Math.max(expected.keptData(), Math.min(2 * most, most + Abi.INLINE_DATA)) : most;
        return Math.ceilDiv(most, Long.BYTES) * Long.BYTES;
    }
}
