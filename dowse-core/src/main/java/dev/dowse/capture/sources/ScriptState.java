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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the BPF programs keep for a script: {@code struct script}, and the maps. One thread uses the maps. */
public final class ScriptState implements AutoCloseable {
    private final BpfPrograms bpf;
    private final List<Actions.Table> tables;
    private final Shared memory;
    private final Map<Integer, Buffers> buffers = new HashMap<>();
    private volatile boolean isClosed;
    private volatile boolean hasEndedItself;

    /**
     * A key with its value, or with one for each CPU. The buffers are views, which last until that map is next read.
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

    ScriptState(BpfPrograms bpf, List<Actions.Table> tables) {
        this.bpf = bpf;
        this.tables = tables;
        this.memory = new Shared(bpf.mapped(".data.script", Abi.Script.BYTES));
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
        return bpf.map(ScriptTables.tableName(map));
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
                        entry.generation() == generation && !(tables.get(map).hasTombstones() && entry.isDeleted()))
                .toList();
    }

    /** Frees the room of a map's generation, and of any before it. */
    public synchronized void discard(int map, long generation) {
        BpfMap table = table(map);
        read(map).filter(entry -> entry.generation() <= generation).forEach(entry -> table.discard(entry.key()));
        memory.set(Abi.Script.TOMBSTONES + map * Long.BYTES, 0);
    }

    private int copies(int map) {
        return tables.get(map).isPerCpu() ? BpfObject.possibleCpus() : 1;
    }

    private Stream<Entry> read(int map) {
        Actions.Table table = tables.get(map);
        int copies = copies(map);
        Buffers room = buffers.computeIfAbsent(
                map,
                _ -> new Buffers(
                        Memory.allocate(table.capacity() * table.keySize()),
                        Memory.allocate(table.capacity() * table.valueSize() * copies)));
        int count = table(map).readAll(room.keys(), room.values(), table.capacity());
        return IntStream.range(0, count)
                .mapToObj(i -> new Entry(
                        part(room.keys(), i, table.keySize()),
                        IntStream.range(i * copies, (i + 1) * copies)
                                .mapToObj(copy -> part(room.values(), copy, table.valueSize()))
                                .toList()));
    }

    private static ByteBuffer part(ByteBuffer all, int index, int size) {
        return all.slice(index * size, size).order(all.order());
    }
}
