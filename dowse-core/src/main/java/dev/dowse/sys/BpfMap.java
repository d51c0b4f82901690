package dev.dowse.sys;

import static dev.dowse.sys.BpfObject.LIBBPF;

import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/** A map of a loaded {@link BpfObject}, which owns the descriptor. Buffers are direct ones from {@link Memory}. */
public record BpfMap(String name, int descriptor) {
    private static final int HASH = 1;
    private static final int PERCPU_HASH = 5;

    /** Makes a hash map of no object's, whose descriptor is the caller's. */
    public static Descriptor createHash(String name, int keySize, int valueSize, int entries, boolean isPerCpu) {
        int type = isPerCpu ? PERCPU_HASH : HASH;
        return new Descriptor(
                LIBBPF.check("make map " + name, "bpf_map_create", type, name, keySize, valueSize, entries, null));
    }

    public void putAll(ByteBuffer keys, ByteBuffer values, int count) {
        LIBBPF.check(
                "write to map " + name, "bpf_map_update_batch", descriptor, keys, values, Memory.ofInt(count), null);
    }

    /** Fills an array from its start. */
    public void fill(ByteBuffer values, int count) {
        ByteBuffer keys = Memory.allocate(count * Integer.BYTES);
        IntStream.range(0, count).forEach(i -> keys.putInt(i * Integer.BYTES, i));
        putAll(keys, values, count);
    }

    public void put(int key, int value) {
        LIBBPF.check(
                "write to map " + name, "bpf_map_update_elem", descriptor, Memory.ofInt(key), Memory.ofInt(value), 0);
    }

    /** Does nothing if the key has gone meanwhile. */
    public void replace(ByteBuffer key, ByteBuffer value) {
        int onlyIfPresent = 2;
        requireDone("write to", LIBBPF.call("bpf_map_update_elem", descriptor, key, value, onlyIfPresent));
    }

    private void requireDone(String verb, long result) {
        if ((int) result < 0 && (int) result != -Errno.ENOENT) {
            throw new SystemException("cannot " + verb + " map " + name, (int) -result);
        }
    }

    /** Does nothing if the key has gone meanwhile. */
    public void discard(ByteBuffer key) {
        requireDone("remove from", LIBBPF.call("bpf_map_delete_elem", descriptor, key));
    }

    public void remove(int key) {
        removeAll(Memory.ofInt(key), 1);
    }

    public void removeAll(ByteBuffer keys, int count) {
        LIBBPF.check("remove from map " + name, "bpf_map_delete_batch", descriptor, keys, Memory.ofInt(count), null);
    }

    /** Reads a whole hash map into buffers with room for {@code capacity} entries; returns how many there were. */
    public int readAll(ByteBuffer keys, ByteBuffer values, int capacity) {
        ByteBuffer count = Memory.ofInt(capacity);
        ByteBuffer position = Memory.allocate(Long.BYTES);
        int result = (int) LIBBPF.call("bpf_map_lookup_batch", descriptor, null, position, keys, values, count, null);
        // ENOENT is how the kernel says that it reached the end.
        if (result < 0 && result != -Errno.ENOENT) {
            throw new SystemException("cannot read map " + name, -result);
        }
        return count.getInt(0);
    }
}
