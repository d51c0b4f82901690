package dev.dowse.capture.sources;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.ScriptTables;
import dev.dowse.capture.rings.Shared;
import dev.dowse.linux.sys.BpfMap;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Memory;
import dev.dowse.plan.Actions;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the BPF programs keep for a script: {@code struct script}, and the maps. One thread uses the maps. */
public final class ScriptState implements AutoCloseable {
    private final BpfPrograms bpf;
    private final Actions actions;
    private final Shared memory;
    private final Map<Integer, Buffers> buffers = new HashMap<>();
    private volatile boolean isClosed;
    private volatile boolean hasEndedItself;

    /**
     * A key with its value, or with one for each CPU. The buffers are views, which last until a map is next read.
     */
    public record Entry(ByteBuffer key, List<ByteBuffer> values) {
        long generation() {
            return key.getLong(0);
        }

        private boolean isDeleted() {
            ByteBuffer value = values.getFirst();
            return value.getLong(Abi.MapValue.NUMBER) == 0 && value.getLong(Abi.MapValue.COUNT) == Abi.ENTRY_DELETED;
        }
    }

    private record Buffers(ByteBuffer keys, ByteBuffer values) {}

    ScriptState(BpfPrograms bpf, Actions actions) {
        this.bpf = bpf;
        this.actions = actions;
        this.memory = new Shared(bpf.mapped(".data.script", Abi.Script.BYTES));
        for (int map = 0; map < actions.tableOfMap().size(); map++) {
            memory.setLong(Abi.Script.GENERATIONS + map * Long.BYTES, (long) map << Abi.GENERATION_BITS);
        }
        // System.nanoTime() reads the clock that the BPF programs read.
        memory.setLong(
                Abi.Script.WALL_OFFSET, ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()) - System.nanoTime());
    }

    private Actions.Table shapeOf(int map) {
        return actions.tables().get(actions.tableOfMap().get(map));
    }

    private void requireOpen() {
        if (isClosed) {
            throw new IllegalStateException("the script was closed before its end; stop() ends it with its maps");
        }
    }

    private Shared memory() {
        requireOpen();
        return memory;
    }

    private BpfMap table(int map) {
        requireOpen();
        return bpf.map(ScriptTables.tableName(actions.tableOfMap().get(map)));
    }

    /** Waits for a thread that is using the maps, since they are freed next. */
    @Override
    public synchronized void close() {
        isClosed = true;
    }

    /** Runs one of the script's routines. Only one thread at a time may call this. */
    void run(int routine) {
        memory.set(Abi.Script.ROUTINE, routine);
        bpf.program("script_tick").run();
    }

    void runEnd(List<Integer> routines) {
        hasEndedItself = hasExited();
        routines.forEach(this::run);
    }

    /**
     * Whether {@code exit()} has ended the script. An {@code exit()} in END does not count, since the script has ended
     * by then.
     */
    public boolean hasEndedItself() {
        return hasEndedItself;
    }

    /** Whether the script has called {@code exit()}. */
    public boolean hasExited() {
        return memory().getInt(Abi.Script.HAS_EXITED) != 0;
    }

    /** The status that the script has given to {@code exit()}; 1 if it was ended for an endless loop. */
    public int exitStatus() {
        return memory().getInt(Abi.Script.EXIT_STATUS);
    }

    /** The place in the script of a loop that ran for too long; 0 if none has. */
    public int endlessLoop() {
        return memory().getInt(Abi.Script.ENDLESS_LOOP);
    }

    /** How many errors there have been of a kind, which is one of the {@code SCRIPT_ERROR_} constants. */
    public long errors(int kind) {
        return memory().getLong(Abi.Script.ERRORS + kind * Long.BYTES);
    }

    /** How many new keys found a map full. */
    public long overflows(int map) {
        return memory().getLong(Abi.Script.OVERFLOWS + map * Long.BYTES);
    }

    public long generation(int map) {
        return memory().getLong(Abi.Script.GENERATIONS + map * Long.BYTES);
    }

    public synchronized List<Entry> entries(int map, long generation) {
        if (generation != generation(map)) {
            // A probe that was preempted may not have seen the new generation yet.
            bpf.shared().awaitProbes(0);
        }
        return read(map)
                .filter(entry ->
                        entry.generation() == generation && !(shapeOf(map).hasTombstones() && entry.isDeleted()))
                .toList();
    }

    /** Frees the room of a map's generation, and of any before it. */
    public synchronized void discard(int map, long generation) {
        BpfMap table = table(map);
        read(map).filter(entry -> entry.generation() <= generation).forEach(entry -> table.discard(entry.key()));
        memory.set(Abi.Script.TOMBSTONES + map * Long.BYTES, 0);
    }

    private int copies(int map) {
        return shapeOf(map).isPerCpu() ? BpfObject.possibleCpus() : 1;
    }

    private Stream<Entry> read(int map) {
        Actions.Table table = shapeOf(map);
        int copies = copies(map);
        Buffers room = buffers.computeIfAbsent(
                actions.tableOfMap().get(map),
                _ -> new Buffers(
                        Memory.allocate(table.capacity() * table.keySize()),
                        Memory.allocate(table.capacity() * table.valueSize() * copies)));
        int count = table(map).readAll(room.keys(), room.values(), table.capacity());
        return IntStream.range(0, count)
                .mapToObj(i -> new Entry(
                        part(room.keys(), i, table.keySize()),
                        IntStream.range(i * copies, (i + 1) * copies)
                                .mapToObj(copy -> part(room.values(), copy, table.valueSize()))
                                .toList()))
                .filter(entry -> entry.generation() >>> Abi.GENERATION_BITS == map);
    }

    private static ByteBuffer part(ByteBuffer all, int index, int size) {
        return all.slice(index * size, size).order(all.order());
    }
}
