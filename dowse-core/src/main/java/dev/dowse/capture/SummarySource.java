package dev.dowse.capture;

import dev.dowse.abi.Abi;
import dev.dowse.plan.Plan;
import dev.dowse.request.Request;
import dev.dowse.stream.Label;
import dev.dowse.sys.BpfMap;
import dev.dowse.sys.BpfObject;
import dev.dowse.sys.Libc;
import dev.dowse.sys.Memory;
import dev.dowse.wire.Chunks;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Collects the kernel's summary cells: at each interval, often enough to keep room for new threads, and at the end. */
final class SummarySource implements Source {
    private static final Duration TO_KEEP_ROOM = Duration.ofSeconds(1);

    private final Duration period;
    private final int capacity;
    private final Deliveries deliveries;
    private final ScheduledExecutorService timer = Threads.single("summary");
    private final ByteBuffer keys;
    private final ByteBuffer values;
    private int epoch;

    SummarySource(Plan plan, Deliveries deliveries) {
        boolean grouped = plan.request().summary().orElseThrow() != Request.Grouping.TOGETHER;
        this.period = plan.request().summaryInterval().orElse(TO_KEEP_ROOM);
        this.capacity = grouped ? 1 << 17 : Math.clamp(4096L * BpfObject.possibleCpus(), 1 << 14, 1 << 17);
        this.deliveries = deliveries;
        this.keys = Memory.allocate(capacity * Abi.CellKey.BYTES);
        this.values = Memory.allocate(capacity * Abi.Cell.BYTES);
    }

    @Override
    public void prepare(BpfObject object) {
        object.resize("cells", capacity);
    }

    @Override
    public void attach(Kernel kernel) {}

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // What a failed round leaves, the last one collects or reports.
    public void started(Kernel kernel) {
        long nanos = period.toNanos();
        timer.scheduleAtFixedRate(() -> nextEpoch(kernel), nanos, nanos, TimeUnit.NANOSECONDS);
    }

    private void nextEpoch(Kernel kernel) {
        // Behind a stalled output the interval grows, and the queue does not.
        if (!deliveries.holdsCells()) {
            epoch ^= 1;
            kernel.shared().set(Abi.Shared.EPOCH, epoch);
            long now = System.nanoTime();
            Libc.awaitRunningPrograms();
            kernel.deliver(new Delivery.Cells(collect(kernel, epoch), now, false));
        }
    }

    @Override
    public void finish(Kernel kernel) {
        timer.close();
        kernel.deliver(new Delivery.Cells(collect(kernel, -1), System.nanoTime(), true));
    }

    private List<Delivery.Cell> collect(Kernel kernel, int epochInUse) {
        BpfMap map = kernel.map("cells");
        int count = map.readAll(keys, values, capacity);
        List<Delivery.Cell> cells = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int key = i * Abi.CellKey.BYTES;
            if (keys.get(key + Abi.CellKey.EPOCH) != epochInUse) {
                int kept = cells.size() * Abi.CellKey.BYTES;
                cells.add(cell(key, i * Abi.Cell.BYTES));
                keys.put(kept, keys, key, Abi.CellKey.BYTES);
            }
        }
        map.removeAll(keys, cells.size());
        return cells;
    }

    private Delivery.Cell cell(int key, int value) {
        byte[] comm = new byte[Abi.COMM_SIZE];
        values.get(value + Abi.Cell.COMM, comm);
        return new Delivery.Cell(
                keys.get(key + Abi.CellKey.TYPE),
                keys.getInt(key + Abi.CellKey.ID),
                keys.get(key + Abi.CellKey.COMPAT) != 0,
                keys.getInt(key + Abi.CellKey.OWNER),
                Label.ofBytes(comm, 0, Chunks.stringLength(ByteBuffer.wrap(comm), 0, comm.length)),
                values.getLong(value + Abi.Cell.SEEN),
                keys.getChar(key + Abi.CellKey.ERROR),
                keys.getChar(key + Abi.CellKey.BUCKET),
                values.getLong(value + Abi.Cell.COUNT),
                values.getLong(value + Abi.Cell.TOTAL),
                values.getLong(value + Abi.Cell.MIN),
                values.getLong(value + Abi.Cell.MAX));
    }
}
