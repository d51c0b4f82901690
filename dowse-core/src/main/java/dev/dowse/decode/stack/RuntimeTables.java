package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.linux.sys.BpfMap;
import dev.dowse.linux.sys.Memory;
import java.nio.ByteBuffer;

/**
 * The maps of runtime/processes.h.
 *
 * @param announce tells the BPF programs that some process has a runtime
 */
public record RuntimeTables(BpfMap layouts, BpfMap files, BpfMap processes, Runnable announce) {
    void putLayout(int number, RuntimeBuild build) {
        ByteBuffer layout = Memory.allocate(Abi.RuntimeLayout.BYTES).putLong(Abi.RuntimeLayout.KIND, build.kind());
        build.writeLayout(
                layout.slice(Abi.RuntimeLayout.FIELDS, Abi.LAYOUT_BYTES).order(layout.order()));
        layouts.putIfRoom(Memory.ofInt(number), layout);
    }

    /** A file that finds no room only has each of its processes wait for the tracer. */
    void putFile(Mapping.Identity file, int layout, long bias) {
        files.putIfRoom(
                Memory.allocate(Abi.RuntimeFile.BYTES)
                        .putLong(Abi.RuntimeFile.SIZE, file.size())
                        .putLong(Abi.RuntimeFile.MODIFIED, file.modifiedNanos())
                        .putLong(Abi.RuntimeFile.INODE, Integer.toUnsignedLong(file.inode())),
                use(layout, bias));
    }

    /** Gives a process a runtime by the same rule as note_runtime(). False if it keeps the one that it has. */
    boolean putProcess(int pid, int layout, long bias) {
        ByteBuffer present = Memory.allocate(Abi.RuntimeUse.BYTES);
        if (processes.get(Memory.ofInt(pid), present)) {
            long known = present.getLong(Abi.RuntimeUse.LAYOUT);
            if (known >= Abi.PYTHON_LAYOUTS || known == layout) {
                return false;
            }
        }
        announce.run();
        return processes.putIfRoom(Memory.ofInt(pid), use(layout, bias));
    }

    void removeProcess(int pid) {
        processes.discard(Memory.ofInt(pid));
    }

    private static ByteBuffer use(int layout, long bias) {
        return Memory.allocate(Abi.RuntimeUse.BYTES)
                .putLong(Abi.RuntimeUse.BIAS, bias)
                .putLong(Abi.RuntimeUse.INSTANCE, System.nanoTime())
                .putLong(Abi.RuntimeUse.LAYOUT, layout);
    }
}
