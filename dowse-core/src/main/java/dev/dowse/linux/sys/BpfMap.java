package dev.dowse.linux.sys;

import static dev.dowse.linux.sys.BpfObject.LIBBPF;

import java.nio.ByteBuffer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A map of a loaded {@link BpfObject}, which owns the descriptor. Buffers are direct ones from {@link Memory}.
 *
 * @param resistsPreemption whether it is used at real-time priority. While a thread is preempted in a call on a map,
 *     the kernel skips every perf event's program on that CPU.
 */
public record BpfMap(String name, int descriptor, boolean resistsPreemption) {
    private static final int HASH = 1;
    private static final int PERCPU_HASH = 5;
    private static final int LRU_HASH = 9;
    private static final int LRU_PERCPU_HASH = 10;

    public BpfMap(String name, int descriptor) {
        this(name, descriptor, false);
    }

    /** Makes a hash map of no object's, whose descriptor is the caller's. */
    public static Descriptor createHash(
            String name, int keySize, int valueSize, int entries, boolean isPerCpu, boolean evicts) {
        int type = evicts ? (isPerCpu ? LRU_PERCPU_HASH : LRU_HASH) : isPerCpu ? PERCPU_HASH : HASH;
        return new Descriptor(
                LIBBPF.check("make map " + name, "bpf_map_create", type, name, keySize, valueSize, entries, null));
    }

    public void putAll(ByteBuffer keys, ByteBuffer values, int count) {
        require("write to", call("bpf_map_update_batch", descriptor, keys, values, Memory.ofInt(count), null));
    }

    /** Fills an array from its start. */
    public void fill(ByteBuffer values, int count) {
        fill(values, 0, count);
    }

    public void fill(ByteBuffer values, int first, int count) {
        ByteBuffer keys = Memory.allocate(count * Integer.BYTES);
        IntStream.range(0, count).forEach(i -> keys.putInt(i * Integer.BYTES, first + i));
        putAll(keys, values, count);
    }

    public void put(int key, int value) {
        require("write to", call("bpf_map_update_elem", descriptor, Memory.ofInt(key), Memory.ofInt(value), 0));
    }

    /** Sets a key's value. False if the map is full. */
    public boolean putIfRoom(ByteBuffer key, ByteBuffer value) {
        int result = call("bpf_map_update_elem", descriptor, key, value, 0);
        require("write to", result == -Errno.E2BIG ? 0 : result);
        return result == 0;
    }

    /** Reads a key's value. False if there is no such key. */
    public boolean get(ByteBuffer key, ByteBuffer value) {
        int result = call("bpf_map_lookup_elem", descriptor, key, value);
        requireUnlessGone("read", result);
        return result == 0;
    }

    /** Replaces a key's value. Does nothing if the key has gone meanwhile. */
    void replace(ByteBuffer key, ByteBuffer value) {
        int onlyIfPresent = 2;
        requireUnlessGone("write to", call("bpf_map_update_elem", descriptor, key, value, onlyIfPresent));
    }

    /** Deletes a key. Does nothing if the key has gone meanwhile. */
    public void discard(ByteBuffer key) {
        requireUnlessGone("remove from", call("bpf_map_delete_elem", descriptor, key));
    }

    public void remove(int key) {
        removeAll(Memory.ofInt(key), 1);
    }

    public void removeAll(ByteBuffer keys, int count) {
        require("remove from", call("bpf_map_delete_batch", descriptor, keys, Memory.ofInt(count), null));
    }

    /** Reads a whole hash map into buffers with room for {@code capacity} entries; returns how many there were. */
    public int readAll(ByteBuffer keys, ByteBuffer values, int capacity) {
        ByteBuffer count = Memory.ofInt(capacity);
        ByteBuffer position = Memory.allocate(Long.BYTES);
        // ENOENT is also how the kernel says that it reached the end.
        requireUnlessGone("read", call("bpf_map_lookup_batch", descriptor, null, position, keys, values, count, null));
        return count.getInt(0);
    }

    /** Calls libbpf, which gives an error as its negative number. */
    private int call(String function, @Nullable Object... arguments) {
        Supplier<Integer> work = () -> (int) LIBBPF.call(function, arguments);
        return resistsPreemption ? RealTime.during(work) : work.get();
    }

    private void require(String verb, int result) {
        if (result < 0) {
            throw new SystemException("cannot " + verb + " map " + name, -result);
        }
    }

    private void requireUnlessGone(String verb, int result) {
        require(verb, result == -Errno.ENOENT ? 0 : result);
    }
}
