package dev.dowse.capture.sources.patch;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Patcher;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.capture.rings.StagedRing;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.SharedMapping;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.PatchPlan;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One process's patches, from before they are placed until they are gone. */
final class PatchedProcess implements StagedRing.Supply, AutoCloseable {
    private static final long CHECK_NANOS = TimeUnit.SECONDS.toNanos(1);

    final Task process;
    final StagedRing ring = new StagedRing(this);
    private final PatchPlan plan;
    private final AreaLayout layout;
    private final BpfPrograms bpf;
    private volatile @Nullable Placed placed;

    // Only the pump uses these three, until it has ended.
    private long checked = System.nanoTime();
    private boolean isFinished;
    private boolean isRemoved;

    /** @param intact the images whose jumps have not been found missing */
    private record Placed(
            SharedMapping shared, AgentReader reader, List<AgentImage> images, List<AgentImage> intact, long time) {}

    PatchedProcess(PatchPlan plan, AreaLayout layout, BpfPrograms bpf, Task process) {
        this.plan = plan;
        this.layout = layout;
        this.bpf = bpf;
        this.process = process;
    }

    /** Patches a process that runs. It is stopped for no more of the work than has to be. */
    void patchRunning() {
        Task thread = process.liveThread().orElse(process);
        Installation installation = new Installation(plan, layout, thread);
        installation.checkRunning(thread);
        adopt(installation, StoppedProcess.during(process, installation::perform));
    }

    void patchStopped(StoppedProcess stopped) {
        Installation installation = new Installation(plan, layout, stopped.thread());
        adopt(installation, installation.perform(stopped));
    }

    private void adopt(Installation installation, Installation.Result result) {
        SharedMapping shared = result.shared();
        AgentReader reader = new AgentReader(plan, bpf, process, result.area(), layout, ring);
        placed = new Placed(
                shared, reader, installation.images(), new ArrayList<>(installation.images()), result.time());
    }

    void setActive(boolean isActive) {
        Placed present = placed;
        if (present != null) {
            present.reader.setActive(isActive);
        }
    }

    List<Delivery.Cell> takeCells() {
        Placed present = placed;
        return present != null ? present.reader.cells.take() : List.of();
    }

    @Override
    public void refill() {
        Placed present = placed;
        if (present != null && !isFinished) {
            present.reader.refill();
            if (System.nanoTime() - checked >= CHECK_NANOS) {
                checked = System.nanoTime();
                check(present);
            }
        }
    }

    /** A file that is unloaded loses its patches, and does not have them when it is loaded again. */
    private void check(Placed present) {
        Task thread = process.liveThread().orElse(process);
        List<AgentImage> missing = present.intact.stream()
                .filter(image -> {
                    Patcher.Write write = image.stubs().writes().getFirst();
                    return ProcessMemory.read(
                                    thread, write.address(), write.patched().size())
                            .filter(bytes ->
                                    Arrays.equals(bytes, write.patched().toByteArray()))
                            .isEmpty();
                })
                .toList();
        // An exec or an exit takes the image too, and is told by the kernel's record.
        for (AgentImage image : missing) {
            if (ProcessMemory.read(thread, image.start(), Long.BYTES).isPresent()) {
                present.intact.remove(image);
                bpf.gap("process " + process.id() + " has unloaded or replaced the code of "
                        + image.file().name() + ", and any later calls of it are not seen; trace it without "
                        + Setting.PATCH);
            }
        }
    }

    @Override
    public void beforeEnd(int type, int pid, long time) {
        Placed present = placed;
        if (present != null && pid == process.id() && time > present.time && !isFinished) {
            isFinished = true;
            isRemoved = true;
            present.reader.finish(type == Abi.RECORD_EXEC ? Abi.OUTCOME_EXECUTED : Abi.OUTCOME_THREAD_ENDED, time - 1);
            if (type == Abi.RECORD_EXEC) {
                bpf.gap("process " + pid + " has called exec, and its new program is not patched; trace it without "
                        + Setting.PATCH);
            }
        }
    }

    /** Takes the patches out and reports what is still open, once tracing is off. */
    void finish() {
        Placed present = placed;
        if (present != null && !isFinished) {
            isFinished = true;
            check(present);
            try {
                remove(present);
            } catch (SystemException e) {
                bpf.notice(e.getMessage() + "; a later trace of its functions tries again");
            }
            present.reader.finish(Abi.OUTCOME_STOPPED, System.nanoTime());
        }
    }

    private void remove(Placed present) {
        if (isRemoved) {
            return;
        }
        isRemoved = true;
        try {
            Removal.of(
                    process,
                    found -> present.images.stream()
                            .anyMatch(image -> image.gate() == found.extent().start()));
        } catch (SystemException e) {
            if (process.liveThread().isPresent()) {
                throw new SystemException(
                        "the patches in process " + process.id() + " are switched off, but not all is removed: "
                                + e.getMessage(),
                        e);
            }
        }
    }

    @Override
    public void close() {
        Placed present = placed;
        if (present != null) {
            try (SharedMapping _ = present.shared) {
                present.reader.setActive(false);
                remove(present);
            } finally {
                placed = null;
            }
        }
    }
}
