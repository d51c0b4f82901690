package dev.dowse.capture.load;

import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.plan.Actions;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Probes;

/** The sizes of the maps that the BPF programs are also told as settings. */
public final class MapSizes {
    private MapSizes() {}

    private static final int LEAST_THREADS = 8192;

    public static int mostThreads() {
        return Math.max(LEAST_THREADS, 2 * Task.machineThreads());
    }

    /** The size of the table that has each thread's open syscall and calls. A profile keeps its threads in another. */
    static int threadSlots(Plan plan) {
        return reportsWork(plan) ? mostThreads() : 1;
    }

    /** Whether programs run in the course of a thread's own work, as opposed to the scheduler's or a sample's. */
    private static boolean reportsWork(Plan plan) {
        return !plan.syscalls().isEmpty()
                || !plan.probes().isEmpty()
                || !plan.faults().isEmpty()
                || plan.script().isPresent()
                || plan.readsSockets();
    }

    /**
     * The number of scratch areas: one for each CPU and for an interrupt on it, and some for threads that are
     * preempted.
     */
    public static int scratches() {
        return 2 * BpfObject.possibleCpus() + 16;
    }

    /** The number of workspaces: enough for each CPU, and for many threads that are preempted or wait for a page. */
    public static int workspaces() {
        return 96 + 2 * BpfObject.possibleCpus();
    }

    /** The number of lists for a script's loops over maps: the tracer's own, or one for each CPU and some for threads that are preempted. */
    public static int keyLists(Actions script) {
        return script.keyLists().bytes() == 0 ? 0 : script.keyLists().areInThreads() ? BpfObject.possibleCpus() + 8 : 1;
    }

    private static final int CALL_SLOTS = 512;

    public static int callSlots(Probes probes) {
        return probes.reportsCalls() ? CALL_SLOTS : 1;
    }

    private static final int PREEMPTED_STACKS = 16;

    /**
     * The number of stack buffers: one for each CPU, and some for threads that are preempted. Of a profile's programs
     * only its one iterator can be, and a sample can interrupt the scheduler on each CPU.
     */
    public static int stackBuffers(Plan plan) {
        int cpus = BpfObject.possibleCpus();
        int spare = reportsWork(plan) ? PREEMPTED_STACKS : Math.min(PREEMPTED_STACKS, cpus + 1);
        return plan.takesStacks() ? cpus + spare : 0;
    }
}
