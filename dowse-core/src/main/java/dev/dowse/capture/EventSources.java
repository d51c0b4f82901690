package dev.dowse.capture;

import dev.dowse.plan.Plan;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The sources of a plan's syscalls, probes and faults, which a trace and an addition to one both have. */
final class EventSources {
    final Optional<ProbeSource> probes;
    final Optional<SyscallSource> syscalls;
    private final Plan plan;

    EventSources(Plan plan) {
        this.plan = plan;
        this.probes = plan.probes().areInUserCode() ? Optional.of(new ProbeSource(plan)) : Optional.empty();
        this.syscalls = plan.syscalls().isEmpty() ? Optional.empty() : Optional.of(new SyscallSource(plan));
    }

    /**
     * All of them, around those that follow processes. Hooks run in the order in which they are attached, and the
     * kernel's probes need a process's marks as it ends.
     */
    List<Source> around(List<Source> ofProcesses) {
        List<Source> sources = new ArrayList<>();
        if (!plan.probes().isEmpty() || plan.script().isPresent()) {
            sources.add(new ProbeTables(plan.probes(), plan.pairsCalls()));
        }
        if (!plan.probes().inKernel().isEmpty()) {
            sources.add(new KernelProbeSource(plan));
        }
        sources.addAll(ofProcesses);
        probes.ifPresent(sources::add);
        syscalls.ifPresent(sources::add);
        if (!plan.faults().isEmpty()) {
            sources.add(new FaultSource(plan.faults()));
        }
        return sources;
    }
}
