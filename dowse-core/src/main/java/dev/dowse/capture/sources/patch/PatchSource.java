package dev.dowse.capture.sources.patch;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.capture.rings.StagedRing;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.PatchPlan;
import dev.dowse.wording.Setting;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** Probes that are jumps in the target's own code. They need no BPF program, but give the same records and cells. */
public final class PatchSource implements Source {
    /** A running process may map something at a chosen address before it has been stopped. */
    private static final int ATTEMPTS = 3;

    private static final int EEXIST = 17;

    private final PatchPlan plan;
    private final AreaLayout layout;
    private final List<PatchedProcess> processes = new CopyOnWriteArrayList<>();
    private volatile Optional<LaunchWatch> launch = Optional.empty();
    private boolean isOn;

    public PatchSource(PatchPlan plan, long ringBytes) {
        this.plan = plan;
        this.layout = AreaLayout.of(plan, ringBytes);
    }

    @Override
    public void prepare(BpfObject object) {}

    /** Throws {@link PatchRefusal} if a process cannot be patched. */
    @Override
    public void attach(BpfPrograms bpf) {
        bpf.<AutoCloseable>own(this::close);
        for (Task process : plan.processes()) {
            PatchedProcess patched = new PatchedProcess(plan, layout, bpf, process);
            processes.add(patched);
            try {
                if (plan.awaitsExec()) {
                    launch = Optional.of(new LaunchWatch(
                            process,
                            stopped -> patchLoaded(bpf, patched, stopped),
                            failure -> bpf.gap(refusal(process, failure) + "; run it without " + Setting.PATCH)));
                } else {
                    patchRunning(patched);
                }
            } catch (SystemException e) {
                throw new PatchRefusal(refusal(process, e), e);
            }
        }
    }

    private static String refusal(Task process, RuntimeException failure) {
        return "process " + process.id() + " cannot be patched: " + failure.getMessage();
    }

    private static void patchRunning(PatchedProcess patched) {
        for (int attempt = 1; ; attempt++) {
            try {
                patched.patchRunning();
                return;
            } catch (SystemException e) {
                if (e.errno() != EEXIST || attempt == ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    /** The syscalls that the command makes for dowse are not its own, so the hooks are off meanwhile. */
    private synchronized void patchLoaded(BpfPrograms bpf, PatchedProcess patched, StoppedProcess stopped) {
        if (isOn) {
            bpf.shared().set(Abi.Shared.ACTIVE, 0);
            try {
                patched.patchStopped(stopped);
                patched.setActive(true);
            } finally {
                bpf.shared().set(Abi.Shared.ACTIVE, 1);
            }
        }
    }

    @Override
    public synchronized void started(BpfPrograms bpf) {
        isOn = true;
        processes.forEach(process -> process.setActive(true));
    }

    /** No event begins or ends after this. Call it before the BPF programs are switched off. */
    public synchronized void switchOff() {
        isOn = false;
        processes.forEach(process -> process.setActive(false));
    }

    public List<StagedRing> rings() {
        return processes.stream().map(process -> process.ring).toList();
    }

    /** What the agents have counted for the summary since the last call. */
    public List<Delivery.Cell> takeCells() {
        return processes.stream()
                .flatMap(process -> process.takeCells().stream())
                .toList();
    }

    @Override
    public void stopped(BpfPrograms bpf) {
        endLaunch();
        processes.forEach(PatchedProcess::finish);
    }

    private void endLaunch() {
        launch.ifPresent(LaunchWatch::close);
    }

    private void close() {
        endLaunch();
        RuntimeException failure = null;
        for (PatchedProcess process : processes) {
            try {
                process.close();
            } catch (SystemException e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
