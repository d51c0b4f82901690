package dev.dowse.capture.sources;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.MapSizes;
import dev.dowse.capture.load.Source;
import dev.dowse.language.expr.Routines;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Memory;
import dev.dowse.plan.KernelSite;
import dev.dowse.plan.LeakEvents;
import dev.dowse.plan.Probe;
import dev.dowse.plan.Probes;
import dev.dowse.plan.Site;
import dev.dowse.plan.TlsProbes;
import dev.dowse.request.EventSpec;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Lays out the plan's sites, probes and routines as the BPF programs' arrays. */
public record ProbeTables(Probes probes, boolean pairsCalls, Extents start) implements Source {
    /** A number for each of the three arrays: where a plan's entries begin there, or how many they are. */
    public record Extents(int sites, int probes, int steps) {
        public static final Extents ZERO = new Extents(0, 0, 0);

        public static Extents of(Probes planned) {
            return new Extents(
                    planned.sites().size() + planned.inKernel().size(),
                    planned.all().size(),
                    planned.routines().size());
        }
    }

    private static final Set<Integer> REGISTERS =
            IntStream.rangeClosed(0, Abi.INPUT_THREAD_POINTER).boxed().collect(Collectors.toSet());

    @Override
    public void prepare(BpfObject object) {
        object.resize("workspaces", MapSizes.workspaces());
        Extents size = Extents.of(probes);
        object.resize("sites", Math.max(1, probes.withRoom(size.sites)));
        object.resize("probes", Math.max(1, probes.withRoom(size.probes)));
        object.resize("steps", probes.withRoom(size.steps));
    }

    @Override
    public void attach(BpfPrograms bpf) {
        Extents size = Extents.of(probes);
        ByteBuffer sites = Memory.allocate(size.sites * Abi.Site.BYTES);
        ByteBuffer table = Memory.allocate(probes.all().size() * Abi.Probe.BYTES);
        for (KernelSite site : probes.inKernel()) {
            chain(site.probes(), site.index(), sites, table);
            sites.putInt(site.index() * Abi.Site.BYTES + Abi.Site.AWAITED_TEXTS, site.awaitedTexts())
                    .put(site.index() * Abi.Site.BYTES + Abi.Site.ROLE, (byte)
                            (site.resumes() ? Abi.ROLE_EXIT : Abi.ROLE_NONE));
        }
        for (Site site : probes.sites()) {
            List<Probe> apart = site.probes().stream()
                    .filter(probe -> probe.opensCall() && !pairsCalls)
                    .toList();
            chain(site.probes().stream().filter(probe -> !apart.contains(probe)).toList(), site.index(), sites, table);
            int at = site.index() * Abi.Site.BYTES;
            sites.putInt(at + Abi.Site.FIRST_RETURN, chain(apart, table))
                    .putInt(at + Abi.Site.RETURN_COUNT, apart.size());
            int flags = (site.isStepped() ? Abi.SITE_STEPPED : 0)
                    | (site.notesArrival() ? Abi.SITE_ARRIVAL : 0)
                    | (site.schedules() ? Abi.SITE_SCHEDULES : 0)
                    | (site.isGo() ? Abi.SITE_GO : 0)
                    | (site.opensCalls() ? Abi.SITE_CALLS : 0)
                    | (isUntimed(site) ? Abi.SITE_UNTIMED : 0)
                    | (readsRegisters(site) ? Abi.SITE_READS_REGISTERS : 0)
                    | (isPlain(site) ? Abi.SITE_PLAIN : 0);
            sites.putInt(at + Abi.Site.GUARD, startOf(site.guard()))
                    .putInt(at + Abi.Site.MOVED, site.moved())
                    .put(at + Abi.Site.ROLE, (byte) site.role())
                    .put(at + Abi.Site.FLAGS, (byte) flags);
            site.ownExits().ifPresent(exits -> {
                watch(site.index(), sites);
                exits.departures().forEach(departure -> watch(departure, sites));
            });
        }
        ByteBuffer steps = Memory.allocate(probes.routines().size() * Abi.Step.BYTES);
        probes.routines().writeTo(steps, start.steps);
        bpf.map("sites").fill(sites, start.sites, size.sites);
        bpf.map("probes").fill(table, start.probes, size.probes);
        bpf.map("steps").fill(steps, start.steps, size.steps);
    }

    private int startOf(int routine) {
        int own = probes.routines().start(routine);
        return own == Routines.NONE ? Routines.NONE : start.steps + own;
    }

    private static void watch(int site, ByteBuffer sites) {
        sites.putInt(site * Abi.Site.BYTES + Abi.Site.HEAT + Abi.Heat.STATE, Abi.HEAT_WATCHED);
    }

    private boolean isPlain(Site site) {
        return site.role() == Abi.ROLE_NONE
                && !site.notesArrival()
                && site.probes().stream().noneMatch(probe -> probe.isOnce() || (probe.opensCall() && pairsCalls));
    }

    /** A site that is not plain can end the calls of any probe. */
    private boolean readsRegisters(Site site) {
        return !isPlain(site)
                || routinesAt(site).anyMatch(routine -> probes.routines().reads(routine, REGISTERS));
    }

    /** Whether a site is plain and none of its routines needs the time, as when a script only counts hits. */
    private boolean isUntimed(Site site) {
        return isPlain(site) && routinesAt(site).noneMatch(probes.routines()::needsTime);
    }

    private static IntStream routinesAt(Site site) {
        return site.probes().stream()
                .flatMapToInt(probe -> IntStream.of(
                        probe.evaluation().onEntry(), probe.evaluation().onReturn()));
    }

    private void chain(List<Probe> chained, int site, ByteBuffer sites, ByteBuffer table) {
        sites.putInt(site * Abi.Site.BYTES + Abi.Site.FIRST_PROBE, chain(chained, table))
                .putShort(site * Abi.Site.BYTES + Abi.Site.PROBE_COUNT, (short) chained.size());
    }

    /** Writes probes into the table as a linked list, and gives the index of the first. */
    private int chain(List<Probe> chained, ByteBuffer table) {
        int next = 0;
        for (Probe probe : chained.reversed()) {
            write(probe, next, table);
            next = start.probes + probe.index();
        }
        return next;
    }

    private void write(Probe probe, int next, ByteBuffer table) {
        int type =
                switch (probe.kind()) {
                    case UPROBE, USDT, TRACEPOINT, KPROBE -> Abi.RECORD_HIT;
                    case URETPROBE, KRETPROBE -> Abi.RECORD_RETURN;
                    case CALL, INSIDE -> Abi.RECORD_CALL;
                };
        boolean isQuiet = type == Abi.RECORD_RETURN || probe.evaluation().filtersOnReturn();
        int flags = (probe.isOnce() ? Abi.PROBE_ONCE : 0)
                | (probe.isInlined() ? Abi.PROBE_INLINED : 0)
                | (probe.evaluation().yieldsOnReturn() ? Abi.PROBE_YIELDS : 0)
                | (isQuiet ? Abi.PROBE_QUIET : 0)
                | (probe.kind() == EventSpec.Probe.Kind.INSIDE ? Abi.PROBE_INSIDE : 0);
        int at = probe.index() * Abi.Probe.BYTES;
        table.putInt(at + Abi.Probe.NEXT, next)
                .putInt(at + Abi.Probe.ON_ENTRY, startOf(probe.evaluation().onEntry()))
                .putInt(at + Abi.Probe.ON_RETURN, startOf(probe.evaluation().onReturn()))
                .put(at + Abi.Probe.TYPE, (byte) type)
                .put(at + Abi.Probe.FLAGS, (byte) flags)
                .put(at + Abi.Probe.BLOCK_ROLE, (byte) LeakEvents.roleOf(probe))
                .put(at + Abi.Probe.TLS_ROLE, (byte) TlsProbes.roleOf(probe));
    }
}
