package dev.dowse.capture;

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
    final BpfPrograms kernel;
    final Sweeps sweeps;
    private final List<Source> sources = new ArrayList<>();
    private final Optional<ProbeSource> uprobes;
    private final Optional<SyscallSource> syscalls;
    private boolean isOn;
    private boolean hasEnded;

    /**
     * Loads the programs. Hooks run in the order in which they are attached, and the kernel's probes need a process's marks
     * as it ends, so those come before {@code ofProcesses}.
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
        this.uprobes =
                probes.areInUserCode() ? Optional.of(new ProbeSource(plan.uprobes(), warnings)) : Optional.empty();
        this.syscalls = plan.syscalls().isEmpty() ? Optional.empty() : Optional.of(new SyscallSource(plan.syscalls()));
        if (!probes.isEmpty() || plan.script().isPresent()) {
            sources.add(new ProbeTables(probes, plan.pairsCalls()));
        }
        if (!probes.inKernel().isEmpty()) {
            sources.add(new KernelProbeSource(probes, warnings));
        }
        sources.addAll(ofProcesses);
        uprobes.ifPresent(sources::add);
        syscalls.ifPresent(sources::add);
        if (!plan.faults().isEmpty()) {
            sources.add(new FaultSource(plan.faults()));
        }
        sources.addAll(others);
        this.kernel = new Loading(plan, rings, sources, deliveries, maps).load();
        this.sweeps = new Sweeps(plan, kernel);
    }

    /** Returns with every source attached, and still off. */
    void attach() {
        sources.forEach(source -> source.attach(kernel));
    }

    void switchOn() {
        switchOn(() -> {});
    }

    /** {@code atOnce} is run before any source is told, so that it can read the clock. */
    synchronized void switchOn(Runnable atOnce) {
        if (!hasEnded) {
            sources.forEach(source -> source.starting(kernel));
            kernel.program("switch_on").run();
            atOnce.run();
            sources.forEach(source -> source.started(kernel));
            isOn = true;
        }
    }

    /** None of the layer's events begins after this. Switching the first layer off stops the whole trace. */
    synchronized void switchOff() {
        if (!hasEnded) {
            isOn = false;
            kernel.program("switch_off").run();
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
            syscalls.ifPresent(source -> source.select(kernel, selection.wanted(), selection.filters()));
        }
    }

    synchronized void announce() {
        if (isOn) {
            sweeps.announce();
        }
    }

    synchronized void unbound(int pid, int tid, int cause, int file) {
        if (!hasEnded) {
            uprobes.ifPresent(source -> source.unbound(kernel, pid, tid, cause, file));
        }
    }

    synchronized Set<Skipped> lookForSkips() {
        return isOn ? kernel.skips().look() : Set.of();
    }

    synchronized void rebind() {
        if (!hasEnded) {
            uprobes.ifPresent(source -> source.rebind(kernel));
        }
    }

    /** Lets the sources send their last records, once the trace is off and the rings are empty. */
    void sendLast() {
        sources.forEach(source -> source.stopped(kernel));
    }

    /** Ends the sources' threads and delivers what they have left, once the layer is off and no program is running. */
    synchronized void finish() {
        if (!hasEnded) {
            hasEnded = true;
            isOn = false;
            kernel.finish(sources);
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
        try (kernel) {
            if (plan.isAddition()) {
                end();
            }
        }
    }
}
