package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.Instruction;
import dev.dowse.arch.Shortcut;
import dev.dowse.binary.elf.Extent;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the shortcuts that can be entered past their start, as glibc's mempcpy enters memmove. It reads the whole
 * file's code as bytes, so that it misses nothing, and at worst takes something else for a jump.
 */
final class SideEntrances {
    private static final int SHORT_REACH = 130;

    private final Disassembly code;
    private final Set<Long> entered = new HashSet<>();

    private SideEntrances(Disassembly code) {
        this.code = code;
    }

    /** The shortcuts that have no side entrance. */
    static List<Shortcut> lacking(Disassembly code, Collection<Shortcut> shortcuts) {
        if (shortcuts.isEmpty()) {
            return List.of();
        }
        SideEntrances search = new SideEntrances(code);
        shortcuts.forEach(search::findLong);
        for (Extent segment : code.file().elf().codeSegments()) {
            ByteBuffer bytes = code.file().elf().loaded(segment.start(), segment.end() - segment.start());
            shortcuts.forEach(shortcut -> search.findShort(bytes, segment.start(), shortcut));
        }
        return shortcuts.stream()
                .filter(shortcut -> !search.entered.contains(shortcut.entry()))
                .toList();
    }

    private void findLong(Shortcut shortcut) {
        for (long address = shortcut.entry() + 1; address <= shortcut.address(); address++) {
            if (!code.references().to(address).isEmpty()) {
                entered.add(shortcut.entry());
            }
        }
    }

    static boolean isShortJump(int opcode) {
        return opcode >> 4 == 7 || opcode == 0xeb || opcode >> 2 == 0xe0 >> 2;
    }

    private void findShort(ByteBuffer bytes, long start, Shortcut shortcut) {
        int from = Math.clamp(shortcut.entry() - start - SHORT_REACH, 0, bytes.limit());
        int to = Math.clamp(shortcut.address() - start + SHORT_REACH, 0, bytes.limit());
        for (int at = from; at < to - 1; at++) {
            int opcode = bytes.get(at) & 0xff;
            long target = start + at + 2 + bytes.get(at + 1);
            if (isShortJump(opcode)
                    && target > shortcut.entry()
                    && target <= shortcut.address()
                    && mayJumpAt(start + at)) {
                entered.add(shortcut.entry());
            }
        }
    }

    /** Two bytes look like such a jump too often, so the function around them is decoded. */
    private boolean mayJumpAt(long address) {
        Instruction instruction = code.at(code.file()
                .extentAt(address)
                .map(Extent::start)
                .or(() -> code.file().functions().previous(address).filter(start -> address - start < SHORT_REACH))
                .orElse(address));
        while (!instruction.isInvalid() && instruction.getNextIP() <= address) {
            instruction = code.at(instruction.getNextIP());
        }
        return instruction.isInvalid() || (Body.jumpsDirectly(instruction) && instruction.getNextIP() == address + 2);
    }
}
