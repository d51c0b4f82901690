package dev.dowse.capture.sources.patch;

import dev.dowse.abi.Abi;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.Label;
import dev.dowse.linux.sys.Atomics;
import dev.dowse.plan.PatchPlan;
import dev.dowse.plan.Probe;
import dev.dowse.request.Request;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The summary's cells in one process's area. The process can write anything there, so each is checked. */
final class AgentCells {
    private static final int SUB_BUCKETS = 1 << Abi.BUCKET_BITS;

    /** The bucket of durations of several years. */
    private static final int LAST_BUCKET = 56 * SUB_BUCKETS;

    private final Request.Grouping grouping;
    private final Map<Integer, Probe> probes;
    private final int pid;
    private final ByteBuffer area;
    private final int count;
    private final ThreadRoster threads;
    private final List<Delivery.Cell> unfinished = new ArrayList<>();

    AgentCells(
            PatchPlan plan,
            Map<Integer, Probe> probes,
            int pid,
            ByteBuffer area,
            AreaLayout layout,
            ThreadRoster threads) {
        this.grouping = plan.grouping();
        this.probes = probes;
        this.pid = pid;
        this.area = area;
        this.count = layout.cells();
        this.threads = threads;
    }

    /** Counts a call that dowse has ended in the agent's place. False if there is no room. */
    synchronized boolean addUnfinished(Probe probe, int tid) {
        return unfinished.size() < Abi.PATCH_CELLS && unfinished.add(cell(probe, tid, Abi.BUCKET_UNTIMED, 1, 0, 0, 0));
    }

    /** Gives what has been counted since the last call. */
    synchronized List<Delivery.Cell> take() {
        List<Delivery.Cell> cells = new ArrayList<>(unfinished);
        unfinished.clear();
        for (int i = 0; i < count; i++) {
            int at = Abi.PatchArea.CELLS + i * Abi.PatchCell.BYTES;
            long calls = Atomics.take(area, at + Abi.PatchCell.COUNT);
            if (calls > 0) {
                take(at, calls, cells);
            }
        }
        return cells;
    }

    private void take(int at, long calls, List<Delivery.Cell> cells) {
        long key = area.getLong(at + Abi.PatchCell.KEY);
        int owner = (int) (key >>> Abi.PATCH_CELL_OWNER_SHIFT);
        Probe probe = probes.get(
                (int) ((key ^ (long) owner << Abi.PATCH_CELL_OWNER_SHIFT) >> Abi.PATCH_CELL_PROBE_SHIFT) - 1);
        int bucket = (char) key;
        if (probe == null || (bucket > LAST_BUCKET && bucket != Abi.BUCKET_UNTIMED)) {
            return;
        }
        long total = Math.max(0, Atomics.take(area, at + Abi.PatchCell.TOTAL));
        long min = ~Atomics.take(area, at + Abi.PatchCell.INVERTED_MIN);
        long max = Atomics.take(area, at + Abi.PatchCell.MAX);
        if (bucket == Abi.BUCKET_UNTIMED) {
            cells.add(cell(probe, owner, bucket, calls, 0, 0, 0));
            return;
        }
        // A call that was being added as the cell was last taken has left its bounds, and perhaps its time, there.
        int shift = Math.max(0, bucket / SUB_BUCKETS - 1);
        long least = (long) (bucket - shift * SUB_BUCKETS) << shift;
        long most = least + (1L << shift) - 1;
        min = Math.clamp(min < 0 ? total / calls : min, least, most);
        cells.add(cell(probe, owner, bucket, calls, total, min, Math.clamp(max, min, most)));
    }

    private Delivery.Cell cell(Probe probe, int tid, int bucket, long calls, long total, long min, long max) {
        int owner =
                switch (grouping) {
                    case TOGETHER, BY_UNIT, BY_CONTAINER, BY_POD -> 0;
                    case BY_PROCESS -> pid;
                    case BY_THREAD -> tid;
                };
        byte[] name = owner == 0 ? new byte[0] : threads.nameOf(owner);
        Label comm = Chunks.label(ByteBuffer.wrap(name), 0, name.length);
        return new Delivery.Cell(
                AreaLayout.typeOf(probe),
                probe.index(),
                false,
                owner,
                0,
                comm,
                System.nanoTime(),
                0,
                bucket,
                calls,
                total,
                min,
                max,
                0);
    }
}
