package dev.dowse.code;

import dev.dowse.binary.ElfFile;
import dev.dowse.binary.Extent;
import dev.dowse.binary.Symbols;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Finds where a file's code leaves for a function of another file. */
public final class Imports {
    private static final short CALL_THROUGH_SLOT = 0x15ff;
    private static final short JUMP_THROUGH_SLOT = 0x25ff;
    private static final int LENGTH = 6;

    /** The linker's stubs for indirect branch tracking end in endbr64 and a jump with the prefix bnd. */
    private static final int END_OF_ENDBR_AND_BND = 0xf2fa1e0f;

    private Imports() {}

    /**
     * The instructions that call or jump through the function's slots. They are found by their bytes, all six of which
     * would have to match by chance.
     */
    public static List<Long> callsOf(ElfFile elf, String function) {
        List<Long> found = new ArrayList<>();
        for (Symbols.Import slot : Symbols.importsOf(elf, function)) {
            for (Extent code : slot.isForStub() ? stubsOf(elf) : elf.codeSegments()) {
                ByteBuffer bytes = elf.loaded(code.start(), code.end() - code.start());
                for (int at = 0; at <= bytes.limit() - LENGTH; at++) {
                    short opcode = bytes.getShort(at);
                    if ((opcode == CALL_THROUGH_SLOT || opcode == JUMP_THROUGH_SLOT)
                            && code.start() + at + LENGTH + bytes.getInt(at + 2) == slot.address()) {
                        boolean hasPrefix =
                                at >= Integer.BYTES && bytes.getInt(at - Integer.BYTES) == END_OF_ENDBR_AND_BND;
                        found.add(code.start() + at - (hasPrefix ? 1 : 0));
                    }
                }
            }
        }
        return found;
    }

    static List<Extent> stubsOf(ElfFile elf) {
        return elf.sections().stream()
                .filter(section ->
                        section.name().startsWith(".plt") || section.name().equals(".iplt"))
                .map(section -> new Extent(section.address(), section.address() + section.size()))
                .toList();
    }
}
