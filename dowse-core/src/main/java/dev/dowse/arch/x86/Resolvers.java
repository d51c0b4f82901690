package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import java.util.Set;
import java.util.TreeSet;

/** Reads the resolver of an indirect function (IFUNC), which is never run: it is another user's code. */
final class Resolvers {
    private Resolvers() {}

    /** The functions whose addresses a resolver takes, itself or in a function that it calls. */
    static Set<Long> choices(Disassembly code, long resolver) {
        Set<Long> found = taken(code, code.body(resolver));
        if (found.isEmpty()) {
            code.body(resolver).callees().stream()
                    .filter(code::isFunctionCode)
                    .forEach(callee -> found.addAll(taken(code, code.body(callee))));
        }
        return found;
    }

    private static Set<Long> taken(Disassembly code, Body body) {
        Set<Long> found = new TreeSet<>();
        for (Instruction instruction : body.instructions().values()) {
            if (instruction.isIPRelativeMemoryOperand()) {
                long address = instruction.getMemoryDisplacement64();
                found.add(
                        instruction.getMnemonic() == Mnemonic.LEA
                                ? address
                                : code.file().symbolInSlot(address).orElse(0L));
            } else if (instruction.getMnemonic() == Mnemonic.MOV
                    && code.file().elf().hasFixedAddress()
                    && (instruction.getOp1Kind() == OpKind.IMMEDIATE32
                            || instruction.getOp1Kind() == OpKind.IMMEDIATE32TO64)) {
                found.add(instruction.getImmediate(1));
            }
        }
        found.removeIf(address -> !code.isFunctionCode(address)
                || code.file()
                        .extentAt(address)
                        .filter(extent -> extent.start() != address)
                        .isPresent());
        return found;
    }
}
