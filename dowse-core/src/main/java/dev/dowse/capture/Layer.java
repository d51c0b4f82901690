package dev.dowse.capture;

import dev.dowse.plan.Plan;
import dev.dowse.plan.SyscallFilter;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Events that have been added to a running trace, in a copy of the programs that shares the trace's scope and rings. Any
 * thread may use it.
 */
final class Layer implements AutoCloseable {
    private static final List<String> SHARED = List.of(
            ".data.shared",
            ".bss",
            "notices",
            "marks",
            "unwind_rules",
            "stack_buffers",
            "scratches",
            "counters",
            "turn_starts",
            "thread_counts");

    final Plan plan;
    private final EventSources events;
    private final List<Source> sources;
    private final BpfPrograms kernel;
    private final Sweeps sweeps;
    private boolean isOn;
    private boolean hasEnded;

    /** Returns with everything attached, and off. */
    Layer(Plan plan, BpfPrograms base, RingSizes rings, Deliveries deliveries) {
        this.plan = plan;
        this.events = new EventSources(plan);
        this.sources = events.around(List.of());
        List<Hook> hooks = List.of(Hook.ADDITION_EXEC.rawIfCrowded(), Hook.ADDITION_EXIT.rawIfCrowded());
        this.kernel = new Loading(plan, rings, sources, deliveries, object -> {
                    hooks.forEach(hook -> hook.enable(object));
                    List.of("addition_on", "addition_off").forEach(object::enable);
                    Stream.concat(
                                    SHARED.stream(),
                                    IntStream.range(0, rings.count()).mapToObj(i -> "events" + i))
                            .forEach(name -> object.share(base.map(name)));
                })
                .load();
        this.sweeps = new Sweeps(plan, kernel);
        try {
            hooks.forEach(hook -> hook.attach(kernel));
            sources.forEach(source -> source.attach(kernel));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    synchronized void switchOn() {
        if (!hasEnded) {
            kernel.program("addition_on").run();
            sources.forEach(source -> source.started(kernel));
            isOn = true;
        }
    }

    synchronized void requireRoom(SyscallSelection selection) {
        events.syscalls.orElseThrow().requireRoom(selection);
    }

    synchronized void select(BitSet syscalls, Map<Integer, SyscallFilter> filters) {
        if (!hasEnded) {
            events.syscalls.orElseThrow().select(kernel, syscalls, filters);
        }
    }

    synchronized void announce() {
        if (isOn) {
            sweeps.announce();
        }
    }

    synchronized void unbound(int pid, int tid, int cause, int file) {
        if (!hasEnded) {
            events.probes.ifPresent(source -> source.unbound(kernel, pid, tid, cause, file));
        }
    }

    synchronized Set<Skipped> lookForSkips() {
        return isOn ? kernel.skips().look() : Set.of();
    }

    synchronized void rebind() {
        if (!hasEnded) {
            events.probes.ifPresent(source -> source.rebind(kernel));
        }
    }

    /** No event of its begins after this. */
    synchronized void switchOff() {
        if (!hasEnded) {
            isOn = false;
            kernel.program("addition_off").run();
        }
    }

    /** Reports what is still open, once it is off and no program is running. */
    synchronized void end() {
        if (!hasEnded) {
            hasEnded = true;
            isOn = false;
            sweeps.endAtOnce();
            kernel.finish(sources);
        }
    }

    @Override
    public void close() {
        try (kernel) {
            end();
        }
    }
}
