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
 * Reads the blocks that the BPF programs hold: at each interval, now and then in between, and at the end. The last
 * reading comes with the targets' new descriptors.
 */
public final class BlockSource implements Source {
    /** The decoder forgets the stacks of blocks that have been freed only when it sees those that have not. */
    private static final Duration TO_FORGET = Duration.ofSeconds(10);

    private static final int FIRST_CAPACITY = 1 << 12;

    private final Optional<Duration> interval;
    private final Set<Integer> targets;
    private final Map<Integer, Set<Integer>> firstDescriptors = new HashMap<>();
    private final Map<Integer, List<Integer>> newDescriptors = new HashMap<>();
    private final Deliveries deliveries;
    private final Consumer<Delivery> afterRecords;
    private final Ticker timer;
    private int capacity = FIRST_CAPACITY;
    private ByteBuffer keys = Memory.allocate(capacity * Abi.BlockKey.BYTES);
    private ByteBuffer values = Memory.allocate(capacity * Abi.Block.BYTES);

    /** {@code afterRecords} delivers something after the records of all that has happened. */
    public BlockSource(
            Optional<Duration> interval, Set<Integer> targets, Deliveries deliveries, Consumer<Delivery> afterRecords) {
        this.interval = interval;
        this.targets = targets;
        this.deliveries = deliveries;
        this.afterRecords = afterRecords;
        this.timer = new Ticker("blocks", deliveries);
    }

    @Override
    public void prepare(BpfObject object) {
        object.resize("blocks", Abi.MAX_BLOCKS);
        object.resize("block_stacks", Abi.BLOCK_STACK_SLOTS);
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
        if (!deliveries.holds(Delivery.Blocks.class)) {
            afterRecords.accept(read(bpf, isDue, false));
        }
    }

    /** A descriptor that is opened later has no event, though a syscall gave it. */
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

    /** The kernel stops at a bucket that does not fit, so only buffers with room to spare are known to have all. */
    private Delivery.Blocks read(BpfPrograms bpf, boolean isDue, boolean last) {
        int count;
        while ((count = bpf.map("blocks").readAll(keys, values, capacity)) > capacity - FIRST_CAPACITY / 2) {
            capacity = Math.min(4 * capacity, Abi.MAX_BLOCKS + FIRST_CAPACITY);
            keys = Memory.allocate(capacity * Abi.BlockKey.BYTES);
            values = Memory.allocate(capacity * Abi.Block.BYTES);
        }
        return new Delivery.Blocks(
                copy(keys, count * Abi.BlockKey.BYTES),
                copy(values, count * Abi.Block.BYTES),
                last ? Map.copyOf(newDescriptors) : Map.of(),
                System.nanoTime(),
                isDue,
                last);
    }

    private static ByteBuffer copy(ByteBuffer from, int size) {
        return ByteBuffer.allocate(size).order(from.order()).put(0, from, 0, size);
    }
}
