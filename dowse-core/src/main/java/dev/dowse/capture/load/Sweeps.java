package dev.dowse.capture.load;

import dev.dowse.abi.Abi;
import dev.dowse.linux.sys.BpfProgram;
import dev.dowse.plan.Plan;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The programs that the pump runs over all threads, or over all that is open. */
public final class Sweeps {

    /** How often the sums of waits are collected, so that a recording that is cut short lacks less than a second. */
    private static final long COLLECTING_NANOS = 500_000_000;

    /** An overview's waits are off by the time between two collections. */
    private static final int COLLECTIONS_IN_INTERVAL = 10;

    private final BpfPrograms bpf;
    private final List<String> programs;
    private final long collectingNanos;
    private long collected = System.nanoTime();

    public Sweeps(Plan plan, BpfPrograms bpf) {
        this.bpf = bpf;
        this.programs = programs(plan);
        this.collectingNanos = plan.request().mode() instanceof Mode.Top(Duration interval)
                ? Math.min(COLLECTING_NANOS, interval.toNanos() / COLLECTIONS_IN_INTERVAL)
                : plan.request().mode().profileInterval().isPresent() ? Long.MAX_VALUE : COLLECTING_NANOS;
    }

    /** The names of the sweep programs that a plan needs. */
    static List<String> programs(Plan plan) {
        Request request = plan.request();
        boolean hasSpans = !plan.syscalls().isEmpty()
                || (plan.probes().showsCalls() && plan.script().isEmpty());
        List<String> programs = new ArrayList<>();
        if (plan.timing().findsWaits()) {
            programs.add("find_waits");
        }
        if (plan.timing().sumsWaits()) {
            programs.add("collect_sums");
        }
        if (hasSpans
                && (request.mode().deliversEvents() || request.mode().stalls().isPresent())) {
            programs.add("announce_pending");
        }
        if (request.details().takesStacks() && !plan.syscalls().isEmpty()) {
            programs.add("stack_blocked");
        }
        if (hasSpans || plan.timing().isOn()) {
            programs.add("stop_open_spans");
        }
        return programs;
    }

    /**
     * Runs the first sweep, just after tracing has begun. {@code drain} returns once the rings are empty, or false if
     * they are not to be waited for.
     */
    public void begin(BooleanSupplier drain) {
        repeat("find_waits", program -> program.iterate(0), drain);
    }

    /**
     * Announces what has been open for long, and takes the sums of waits that the BPF programs have held for a while.
     */
    public void announce() {
        if (System.nanoTime() - collected >= collectingNanos) {
            collect();
        }
        if (!programs.contains("announce_pending")) {
            return;
        }
        bpf.program("announce_pending").run();
        if (bpf.shared().getInt(Abi.Shared.WANTS_STACKS) != 0) {
            bpf.shared().set(Abi.Shared.WANTS_STACKS, 0);
            bpf.program("stack_blocked").iterate(0);
            bpf.program("announce_pending").run();
        }
    }

    /** Takes the sums of waits now. A profile by intervals needs them only as each of those ends. */
    public void collect() {
        collected = System.nanoTime();
        if (programs.contains("collect_sums")) {
            bpf.program("collect_sums").run();
        }
    }

    /** Runs the last sweeps, once no hook is running. */
    public void end(BooleanSupplier drain) {
        repeat("stack_blocked", program -> program.iterate(0), drain);
        repeat("stop_open_spans", BpfProgram::run, drain);
    }

    /**
     * A sweep stops short of filling a ring, and is run again once that has been drained. An addition's sweep never
     * stops short.
     */
    private void repeat(String name, Consumer<BpfProgram> sweep, BooleanSupplier drain) {
        boolean isUnfinished = programs.contains(name);
        while (isUnfinished) {
            sweep.accept(bpf.program(name));
            isUnfinished = drain.getAsBoolean() && bpf.shared().getInt(Abi.Shared.SWEEP_UNFINISHED) != 0;
            if (isUnfinished) {
                bpf.shared().set(Abi.Shared.SWEEP_UNFINISHED, 0);
            }
        }
    }
}
