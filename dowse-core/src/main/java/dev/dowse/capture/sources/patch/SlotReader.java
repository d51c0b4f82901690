package dev.dowse.capture.sources.patch;

import dev.dowse.abi.Abi;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.IntConsumer;

/**
 * Reads an agent's ring. A slot that is still being written is passed over and looked at again, since its writer may
 * have been stopped, or have left by a longjmp. That writer has done nothing since, so each thread's order is kept.
 */
final class SlotReader {
    private final ByteBuffer area;
    private final AreaLayout layout;
    private final IntConsumer onSpan;
    private final Set<Integer> passed = new LinkedHashSet<>();
    private long position;

    /** {@code onSpan} is given the offset of each span in the area. */
    SlotReader(ByteBuffer area, AreaLayout layout, IntConsumer onSpan) {
        this.area = area;
        this.layout = layout;
        this.onSpan = onSpan;
    }

    /** Reads what has been sent. The {@code waiting} records that have not been passed on keep their room in the ring. */
    void read(int waiting) {
        long tail = position - Math.min(waiting, layout.slots());
        area.putLong(Abi.PatchArea.TAIL, Math.max(tail, area.getLong(Abi.PatchArea.TAIL)));
        VarHandle.fullFence();
        long head = Math.min(area.getLong(Abi.PatchArea.HEAD), tail + layout.slots());
        VarHandle.acquireFence();
        if (!passed.isEmpty() && waiting <= layout.slots()) {
            passed.removeIf(this::take);
        }
        for (; position < head; position++) {
            if (!take(layout.slotAt(position))) {
                passed.add(layout.slotAt(position));
            }
        }
    }

    private boolean take(int slot) {
        boolean isReady = area.getLong(slot + Abi.PatchSlot.STATE) == Abi.PATCH_SLOT_READY;
        VarHandle.acquireFence();
        if (isReady) {
            onSpan.accept(slot + Abi.PatchSlot.SPAN);
            VarHandle.releaseFence();
            area.putLong(slot + Abi.PatchSlot.STATE, Abi.PATCH_SLOT_EMPTY);
        }
        return isReady;
    }

    /** Reads all that is left once no thread writes any more, and gives how many slots were never completed. */
    long finish() {
        read(0);
        return passed.stream()
                .filter(slot -> area.getLong(slot + Abi.PatchSlot.STATE) == Abi.PATCH_SLOT_WRITING)
                .count();
    }
}
