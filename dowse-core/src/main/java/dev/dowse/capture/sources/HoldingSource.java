package dev.dowse.capture.sources;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Deliveries;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.capture.rings.Ticker;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Memory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Reads the blocks, mappings and descriptors that the BPF programs have found held: at each interval, now and then in
 * between, and at the end. The last reading comes with the targets' new descriptors.
 */
public final class HoldingSource implements Source {
    /** The decoder forgets the stacks of what has been given back only when it sees what has not. */
    private static final Duration TO_FORGET = Duration.ofSeconds(10);

    private static final int FIRST_CAPACITY = 1 << 12;

    /** One of the maps, with the buffers that it is read into. */
    private static final class HeldMap {
        private final String name;
        private final int valueBytes;
        private final int mostEntries;
        private int capacity;
        private ByteBuffer keys = ByteBuffer.allocate(0);
        private ByteBuffer values = keys;

        HeldMap(String name, int valueBytes, int mostEntries) {
            this.name = name;
            this.valueBytes = valueBytes;
            this.mostEntries = mostEntries;
            makeRoom(FIRST_CAPACITY);
        }

        private void makeRoom(int entries) {
            capacity = entries;
            keys = Memory.allocate(capacity * Abi.HoldingKey.BYTES);
            values = Memory.allocate(capacity * valueBytes);
        }

        /** The kernel stops at a bucket that does not fit, so only buffers with room to spare are known to have all. */
        Delivery.Table read(BpfPrograms bpf) {
            int count;
            while ((count = bpf.map(name).readAll(keys, values, capacity)) > capacity - FIRST_CAPACITY / 2) {
                makeRoom(Math.min(4 * capacity, mostEntries + FIRST_CAPACITY));
            }
            return new Delivery.Table(
                    count, copy(keys, count * Abi.HoldingKey.BYTES), copy(values, count * valueBytes));
        }

        private static ByteBuffer copy(ByteBuffer from, int size) {
            return ByteBuffer.allocate(size).order(from.order()).put(0, from, 0, size);
        }
    }

    private final HeldMap blocks = new HeldMap("blocks", Abi.Block.BYTES, Abi.MAX_BLOCKS);
    private final HeldMap mappings = new HeldMap("held_mappings", Abi.HeldMapping.BYTES, Abi.MAX_HELD_MAPPINGS);
    private final HeldMap descriptors =
            new HeldMap("held_descriptors", Abi.HeldDescriptor.BYTES, Abi.MAX_HELD_DESCRIPTORS);
    private final Optional<Duration> interval;
    private final Set<Integer> targets;
    private final Map<Integer, Set<Integer>> firstDescriptors = new HashMap<>();
    private final Map<Integer, List<Integer>> newDescriptors = new HashMap<>();
    private final Deliveries deliveries;
    private final Consumer<Delivery> afterRecords;
    private final Ticker timer;

    /** {@code afterRecords} delivers something after the records of all that has happened. */
    public HoldingSource(
            Optional<Duration> interval, Set<Integer> targets, Deliveries deliveries, Consumer<Delivery> afterRecords) {
        this.interval = interval;
        this.targets = targets;
        this.deliveries = deliveries;
        this.afterRecords = afterRecords;
        this.timer = new Ticker("holdings", deliveries);
    }

    @Override
    public void prepare(BpfObject object) {
        List.of(blocks, mappings, descriptors).forEach(map -> object.resize(map.name, map.mostEntries));
        object.resize("takers", Abi.TAKER_SLOTS);
    }

    @Override
    public void attach(BpfPrograms bpf) {}

    @Override
    public void started(BpfPrograms bpf) {
        targets.forEach(pid -> firstDescriptors.put(pid, Set.copyOf(descriptorsOf(pid))));
        interval.ifPresent(period -> timer.repeat(period.toNanos(), () -> deliver(bpf, true)));
        if (interval.filter(period -> period.compareTo(TO_FORGET) <= 0).isEmpty()) {
            timer.repeat(TO_FORGET.toNanos(), () -> deliver(bpf, false));
        }
    }

    /** Behind a stalled output the interval grows, and the queue does not. */
    private void deliver(BpfPrograms bpf, boolean isDue) {
        if (!deliveries.holds(Delivery.Holdings.class)) {
            afterRecords.accept(read(bpf, isDue, false));
        }
    }

    /** A descriptor that is opened later has no entry, though a syscall gave it. */
    @Override
    public void stopping() {
        firstDescriptors.forEach((pid, first) -> newDescriptors.put(
                pid,
                descriptorsOf(pid).stream()
                        .filter(number -> !first.contains(number))
                        .toList()));
    }

    private static List<Integer> descriptorsOf(int pid) {
        return new Task(pid).liveThread().map(Task::descriptors).orElse(List.of());
    }

    @Override
    public void finish(BpfPrograms bpf) {
        timer.close();
        deliveries.add(read(bpf, true, true));
    }

    private Delivery.Holdings read(BpfPrograms bpf, boolean isDue, boolean last) {
        return new Delivery.Holdings(
                blocks.read(bpf),
                mappings.read(bpf),
                descriptors.read(bpf),
                last ? Map.copyOf(newDescriptors) : Map.of(),
                System.nanoTime(),
                isDue,
                last);
    }
}
