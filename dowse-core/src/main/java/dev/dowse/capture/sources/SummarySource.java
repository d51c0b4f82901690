package dev.dowse.capture.sources;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Deliveries;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.capture.rings.Ticker;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.linux.sys.BpfMap;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.Memory;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Collects the kernel's summary cells: at each interval, often enough to keep room for new threads, and at the end. */
public final class SummarySource implements Source {
    private static final Duration TO_KEEP_ROOM = Duration.ofSeconds(1);

    private static final int MANY_PROBES = 100;
    private static final int MOST_GROUPS = 1 << 15;

    private final int groups;
    private final Set<Integer> groupsDelivered = new HashSet<>();
    private final Duration period;
    private final int capacity;
    private final Deliveries deliveries;
    private final Ticker timer;
    private final ByteBuffer keys;
    private final ByteBuffer values;
    private final Supplier<List<Delivery.Cell>> elsewhere;
    private int epoch;

    /** {@code elsewhere} gives what has been counted outside the kernel since it was last asked. */
    public SummarySource(
            Mode.Summary summary, int probes, Deliveries deliveries, Supplier<List<Delivery.Cell>> elsewhere) {
        this.elsewhere = elsewhere;
        boolean grouped = summary.grouping() != Request.Grouping.TOGETHER
                || !summary.computedValues().isEmpty()
                || probes > MANY_PROBES;
        this.groups = summary.computedValues().isEmpty() ? 1 : MOST_GROUPS;
        this.period = summary.interval().orElse(TO_KEEP_ROOM);
        this.capacity = grouped
                ? 1 << 17
                : Math.clamp((summary.isByWorkload() ? 16384L : 4096L) * BpfObject.possibleCpus(), 1 << 14, 1 << 17);
        this.deliveries = deliveries;
        this.timer = new Ticker("summary", deliveries);
        this.keys = Memory.allocate(capacity * Abi.CellKey.BYTES);
        this.values = Memory.allocate(capacity * Abi.Cell.BYTES);
    }

    @Override
    public void prepare(BpfObject object) {
        object.resize("cells", capacity);
        object.resize("groups", groups);
    }

    @Override
    public void attach(BpfPrograms bpf) {}

    @Override
    public void started(BpfPrograms bpf) {
        timer.repeat(period.toNanos(), () -> nextEpoch(bpf));
    }

    private void nextEpoch(BpfPrograms bpf) {
        // Behind a stalled output the interval grows, and the queue does not.
        if (!deliveries.holds(Delivery.Cells.class)) {
            epoch ^= 1;
            bpf.shared().set(Abi.Shared.EPOCH, epoch);
            long now = System.nanoTime();
            List<Delivery.Cell> others = elsewhere.get();
            Libc.awaitRunningPrograms();
            bpf.shared().awaitProbes(epoch ^ 1);
            deliver(bpf, collect(bpf, epoch), others, now, false);
        }
    }

    @Override
    public void finish(BpfPrograms bpf) {
        timer.close();
        deliver(bpf, collect(bpf, -1), elsewhere.get(), System.nanoTime(), true);
    }

    private void deliver(
            BpfPrograms bpf, List<Delivery.Cell> cells, List<Delivery.Cell> others, long until, boolean last) {
        Map<Integer, ByteBuffer> news = new HashMap<>();
        if (groups > 1
                && cells.stream().anyMatch(cell -> cell.owner() != 0 && !groupsDelivered.contains(cell.owner()))) {
            ByteBuffer items = Memory.allocate(groups * Abi.GROUP_DATA);
            ByteBuffer numbers = Memory.allocate(groups * Integer.BYTES);
            for (int i = bpf.map("groups").readAll(items, numbers, groups) - 1; i >= 0; i--) {
                int number = numbers.getInt(i * Integer.BYTES);
                if (groupsDelivered.add(number)) {
                    news.put(
                            number,
                            ByteBuffer.allocate(Abi.GROUP_DATA)
                                    .order(items.order())
                                    .put(0, items, i * Abi.GROUP_DATA, Abi.GROUP_DATA));
                }
            }
        }
        bpf.deliver(new Delivery.Cells(
                Stream.concat(cells.stream(), others.stream()).toList(), news, until, last));
    }

    private List<Delivery.Cell> collect(BpfPrograms bpf, int epochInUse) {
        BpfMap map = bpf.map("cells");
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
                keys.getLong(key + Abi.CellKey.CGROUP),
                Chunks.label(ByteBuffer.wrap(comm), 0, comm.length),
                values.getLong(value + Abi.Cell.SEEN),
                keys.getChar(key + Abi.CellKey.ERROR),
                keys.getChar(key + Abi.CellKey.BUCKET),
                values.getLong(value + Abi.Cell.COUNT),
                values.getLong(value + Abi.Cell.TOTAL),
                values.getLong(value + Abi.Cell.MIN),
                values.getLong(value + Abi.Cell.MAX),
                values.getLong(value + Abi.Cell.COST));
    }
}
