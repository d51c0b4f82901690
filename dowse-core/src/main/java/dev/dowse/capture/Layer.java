package dev.dowse.capture;

import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Loading;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.load.Sweeps;
import dev.dowse.capture.rings.Deliveries;
import dev.dowse.capture.rings.RingSizes;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.capture.sources.FaultSource;
import dev.dowse.capture.sources.KernelProbeSource;
import dev.dowse.capture.sources.ProbeTables;
import dev.dowse.capture.sources.SocketSource;
import dev.dowse.capture.sources.SyscallSelection;
import dev.dowse.capture.sources.SyscallSource;
import dev.dowse.capture.sources.patch.PatchSource;
import dev.dowse.capture.sources.uprobes.UprobeSource;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Probes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * One copy of the BPF programs, with the sources of one plan. A trace begins with one layer, and each addition to it is
 * another, which shares the first one's scope and rings. Any thread may use a layer.
 */
final class Layer implements AutoCloseable {
    final Plan plan;
    final BpfPrograms bpf;
    final Sweeps sweeps;
    private final List<Source> sources = new ArrayList<>();
    private final Optional<UprobeSource> uprobes;
    private final Optional<SyscallSource> syscalls;
    private final Optional<PatchSource> patches;
    private volatile Optional<LateProbes> late = Optional.empty();
    private boolean isOn;
    private boolean hasEnded;

    /**
     * Loads the programs. Hooks run in the order in which they are attached, and the kernel's probes need a process's
     * marks as it ends, so those come before {@code ofProcesses}.
     *
     * @param ofProcesses the sources that follow forks, execs and exits
     * @param others the sources that a trace has only once
     * @param maps sizes or shares the maps that all layers have in common
     */
    Layer(
            Plan plan,
            List<Source> ofProcesses,
            List<Source> others,
            RingSizes rings,
            Deliveries deliveries,
            Consumer<BpfObject> maps) {
        this.plan = plan;
        Probes probes = plan.probes();
        Consumer<String> warnings = plan.request().tuning().warnings();
        this.uprobes = probes.areInUserCode()
                ? Optional.of(new UprobeSource(
                        plan.uprobes(),
                        plan.request().tuning(),
                        probes.expected().isAny()
                                ? Optional.of(name -> late.ifPresent(more -> more.renew(name)))
                                : Optional.empty()))
                : Optional.empty();
        this.syscalls = plan.syscalls().isEmpty() ? Optional.empty() : Optional.of(new SyscallSource(plan.syscalls()));
        if (!probes.isEmpty() || plan.script().isPresent()) {
            sources.add(new ProbeTables(probes, plan.pairsCalls(), ProbeTables.Extents.ZERO));
        }
        if (!probes.inKernel().isEmpty()) {
            sources.add(new KernelProbeSource(probes, warnings));
        }
        sources.addAll(ofProcesses);
        uprobes.ifPresent(sources::add);
        syscalls.ifPresent(sources::add);
        // The write that ends a request is a syscall inside that request, so its hook has to run first.
        if (plan.readsSockets()) {
            sources.add(new SocketSource());
        }
        if (!plan.faults().isEmpty()) {
            sources.add(new FaultSource(plan.faults()));
        }
        sources.addAll(others);
        this.patches = others.stream()
                .filter(PatchSource.class::isInstance)
                .map(PatchSource.class::cast)
                .findFirst();
        this.bpf = new Loading(plan, rings, sources, deliveries, maps).load();
        this.sweeps = new Sweeps(plan, bpf);
    }

    /** Attaches every source. The layer is still off afterwards. */
    void attach() {
        sources.forEach(source -> source.attach(bpf));
        late = uprobes.filter(_ -> plan.probes().expected().isAny()).map(source -> new LateProbes(plan, bpf, source));
    }

    /** Has the probes placed in the new files of a process that has started in the target's cgroups. */
    void examine(Task process, long cgroup) {
        late.ifPresent(more -> more.examine(process, cgroup));
    }

    void switchOn() {
        switchOn(() -> {});
    }

    /** Switches the layer on. {@code atOnce} is run before any source is told, so that it can read the clock. */
    synchronized void switchOn(Runnable atOnce) {
        if (!hasEnded) {
            sources.forEach(source -> source.starting(bpf));
            bpf.program("switch_on").run();
            atOnce.run();
            sources.forEach(source -> source.started(bpf));
            late.ifPresent(LateProbes::begin);
            isOn = true;
        }
    }

    /** None of the layer's events begins after this. Switching the first layer off stops the whole trace. */
    synchronized void switchOff() {
        if (isOn) {
            sources.forEach(Source::stopping);
        }
        if (!hasEnded) {
            isOn = false;
            patches.ifPresent(PatchSource::switchOff);
            bpf.program("switch_off").run();
        }
    }

    boolean hooksSyscalls() {
        return syscalls.isPresent();
    }

    synchronized void requireRoom(SyscallSelection selection) {
        syscalls.ifPresent(source -> source.requireRoom(selection));
    }

    synchronized void select(SyscallSelection selection) {
        if (!hasEnded) {
            syscalls.ifPresent(source -> source.select(bpf, selection.wanted(), selection.filters()));
        }
    }

    synchronized void announce() {
        if (isOn) {
            sweeps.announce();
        }
    }

    synchronized void unbound(int pid, int tid, int cause, int file) {
        if (!hasEnded) {
            uprobes.ifPresent(source -> source.unbound(bpf, pid, tid, cause, file));
        }
    }

    synchronized Set<Skipped> lookForSkips() {
        return isOn ? bpf.skips().look() : Set.of();
    }

    synchronized void rebind() {
        if (!hasEnded) {
            uprobes.ifPresent(source -> source.rebind(bpf));
        }
    }

    /** Lets the sources send their last records, once the trace is off and the rings are empty. */
    void sendLast() {
        sources.forEach(source -> source.stopped(bpf));
    }

    /** Ends the sources' threads and delivers what they have left, once the layer is off and no program is running. */
    synchronized void finish() {
        if (!hasEnded) {
            hasEnded = true;
            isOn = false;
            late.ifPresent(LateProbes::close);
            bpf.finish(sources);
        }
    }

    /** Reports what is still open without waiting for the rings, as an addition must, and finishes. */
    synchronized void end() {
        if (!hasEnded) {
            sweeps.end(() -> false);
            finish();
        }
    }

    @Override
    public void close() {
        try (bpf) {
            late.ifPresent(LateProbes::close);
            if (plan.isAddition()) {
                plan.claims().withdraw(plan.firstProbe());
                end();
            }
        }
    }
}
