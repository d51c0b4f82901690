package dev.dowse.capture.sources.patch;

import dev.dowse.abi.Abi;
import dev.dowse.plan.PatchPlan;
import dev.dowse.plan.Probe;
import dev.dowse.request.Request;
import java.util.List;

/**
 * The sizes in the memory that a process shares with dowse. Counts are powers of two.
 *
 * @param values how many values a slot of the ring has room for
 */
record AreaLayout(int cells, int slots, int values) {
    private static final int CELLS_FOR_EACH_PROBE = 2048;
    private static final int LEAST_CELLS = 1 << 14;

    static AreaLayout of(PatchPlan plan, long ringBytes) {
        List<Probe> probes = plan.probes().patched().stream()
                .flatMap(file -> file.probes().stream())
                .toList();
        int values = probes.stream()
                .mapToInt(probe -> valuesOf(plan, probe.evaluation().onEntry())
                        + valuesOf(plan, probe.evaluation().onReturn()))
                .max()
                .orElse(0);
        long cells = plan.grouping() == Request.Grouping.BY_THREAD
                ? Abi.PATCH_CELLS
                : (long) probes.size() * CELLS_FOR_EACH_PROBE;
        long slots = plan.sendsEvents() ? Math.min(ringBytes, 1 << 28) / slotSize(values) : 1;
        return new AreaLayout(
                Integer.highestOneBit(Math.clamp(cells, LEAST_CELLS, Abi.PATCH_CELLS)),
                (int) Long.highestOneBit(slots),
                values);
    }

    private static int valuesOf(PatchPlan plan, int routine) {
        return (int) plan.probes()
                .routines()
                .codesOf(routine)
                .filter(code -> code == Abi.STEP_EMIT)
                .count();
    }

    static int typeOf(Probe probe) {
        return probe.kind().returns() ? Abi.RECORD_CALL : Abi.RECORD_HIT;
    }

    private static int slotSize(int values) {
        return Abi.PatchSlot.SPAN + Abi.PatchSpan.VALUES + values * Long.BYTES;
    }

    int slotSize() {
        return slotSize(values);
    }

    int size() {
        return (int) FreeSpace.wholePages(Abi.PatchArea.BYTES + (long) slots * slotSize());
    }

    /** The offset of the slot for a position in the ring. */
    int slotAt(long position) {
        return Abi.PatchArea.BYTES + (int) (position & (slots - 1)) * slotSize();
    }
}
