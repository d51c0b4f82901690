package dev.dowse.sys;

import static dev.dowse.sys.Libdw.LIBDW;

import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.util.List;

/** A file's unwind tables, in libdw. It belongs to the thread that opened it, and must be closed before that file. */
public final class DwarfFrames implements AutoCloseable {
    private final ByteBuffer results = Memory.allocate(3 * Long.BYTES);
    private final long table;
    private final boolean owned;

    private DwarfFrames(long table, boolean owned) {
        this.table = table;
        this.owned = owned;
    }

    /** .eh_frame; it may be empty. */
    public static DwarfFrames ofProgram(Libelf elf) {
        return new DwarfFrames(LIBDW.call("dwarf_getcfi_elf", elf.handle()), true);
    }

    /** .debug_frame; it may be empty. */
    public static DwarfFrames ofDebugFile(Libdw dwarf) {
        return new DwarfFrames(LIBDW.call("dwarf_getcfi", dwarf.handle()), false);
    }

    /** How to compute the stack pointer as it was before the call; empty if no table says. */
    public List<DwarfLocation.Operation> frameAddress(long address) {
        long at = Memory.addressOf(results);
        if (table == 0 || (int) LIBDW.call("dwarf_cfi_addrframe", table, address, at) != 0) {
            return List.of();
        }
        long frame = results.getLong(0);
        try (Arena lifetime = Arena.ofConfined()) {
            boolean found = (int) LIBDW.call("dwarf_frame_cfa", frame, at + 8, at + 16) == 0 && results.getLong(16) > 0;
            return found
                    ? DwarfLocation.plain(
                            Memory.view(results.getLong(8), DwarfLocation.sizeOf(results.getLong(16)), lifetime))
                    : List.of();
        } finally {
            Libc.C.call("free", frame);
        }
    }

    @Override
    public void close() {
        if (owned && table != 0) {
            LIBDW.call("dwarf_cfi_end", table);
        }
    }
}
