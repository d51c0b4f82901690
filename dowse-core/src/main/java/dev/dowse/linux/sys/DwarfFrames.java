package dev.dowse.linux.sys;

import static dev.dowse.linux.sys.Libdw.LIBDW;

import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A file's unwind tables, in libdw. It belongs to the thread that opened it, and must be closed before that file. */
public final class DwarfFrames implements AutoCloseable {
    private static final int OPERATIONS = 8;
    private static final int COUNT = 16;
    private static final int SPARE = 24;

    private final ByteBuffer results = Memory.allocate(SPARE + (int) DwarfLocation.sizeOf(3));
    private final long at = Memory.addressOf(results);
    private final long table;
    private final boolean owned;

    private DwarfFrames(long table, boolean owned) {
        this.table = table;
        this.owned = owned;
    }

    /** The tables in .eh_frame, which may be empty. */
    public static DwarfFrames ofProgram(Libelf elf) {
        return new DwarfFrames(LIBDW.call("dwarf_getcfi_elf", elf.handle()), true);
    }

    /** The tables in .debug_frame, which may be empty. */
    public static DwarfFrames ofDebugFile(Libdw dwarf) {
        return new DwarfFrames(LIBDW.call("dwarf_getcfi", dwarf.handle()), false);
    }

    /**
     * The unwind rule for an address; empty if no table covers the address. The registers are left out unless they are
     * wanted.
     */
    public Optional<UnwindRow> row(long address, boolean withRegisters) {
        if (table == 0 || (int) LIBDW.call("dwarf_cfi_addrframe", table, address, at) != 0) {
            return Optional.empty();
        }
        long frame = results.getLong(0);
        try (Arena lifetime = Arena.ofConfined()) {
            if ((int) LIBDW.call("dwarf_frame_cfa", frame, at + OPERATIONS, at + COUNT) != 0
                    || results.getLong(COUNT) == 0) {
                return Optional.empty();
            }
            List<DwarfLocation.Operation> frameAddress = operationsFound(lifetime);
            Map<Integer, List<DwarfLocation.Operation>> registers = new TreeMap<>();
            for (int number = 0; number <= HostAbi.RETURN_ADDRESS_COLUMN && withRegisters; number++) {
                if ((int) LIBDW.call("dwarf_frame_register", frame, number, at + SPARE, at + OPERATIONS, at + COUNT)
                                == 0
                        && results.getLong(COUNT) > 0) {
                    registers.put(number, operationsFound(lifetime));
                }
            }
            LIBDW.call("dwarf_frame_info", frame, null, null, at);
            return Optional.of(new UnwindRow(
                    frameAddress,
                    registers,
                    !registers.containsKey(HostAbi.RETURN_ADDRESS_COLUMN),
                    results.get(0) != 0));
        } finally {
            Libc.C.call("free", frame);
        }
    }

    private List<DwarfLocation.Operation> operationsFound(Arena lifetime) {
        return DwarfLocation.plain(
                Memory.view(results.getLong(OPERATIONS), DwarfLocation.sizeOf(results.getLong(COUNT)), lifetime));
    }

    @Override
    public void close() {
        if (owned && table != 0) {
            LIBDW.call("dwarf_cfi_end", table);
        }
    }
}
