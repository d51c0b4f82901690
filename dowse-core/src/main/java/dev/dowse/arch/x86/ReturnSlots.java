package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.dowse.linux.sys.DwarfLocation;
import java.util.stream.Stream;

/** Tells how the slot that holds a function's return address can be reached, other than by its returns. */
final class ReturnSlots {
    private ReturnSlots() {}

    static boolean isExposed(Disassembly code, long entry) {
        return code.hasFrameAt(entry) || instructions(code, entry).anyMatch(each -> exposes(code, each));
    }

    static boolean isInChain(Disassembly code, long entry) {
        return instructions(code, entry)
                .filter(Leaves::setsFramePointer)
                .anyMatch(setting -> code.frameRule(setting.getNextIP())
                        .filter(rule -> rule.first() != Registers.RBP)
                        .isEmpty());
    }

    private static Stream<Instruction> instructions(Disassembly code, long entry) {
        return ExitSearch.bodiesOf(code, entry).stream().flatMap(body -> body.instructions().values().stream());
    }

    private static boolean exposes(Disassembly code, Instruction instruction) {
        DwarfLocation.Operation rule = code.frameRule(instruction.getIP()).orElse(null);
        if (rule == null) {
            return !Body.isPadding(instruction);
        }
        // This is how far the slot is from where the frame's register points.
        long distance = rule.second() - Long.BYTES;
        if (Operands.number(instruction.getMemoryBase()) == rule.first()) {
            long within = instruction.getMemoryDisplacement64() - distance;
            return within >= 0 && within < Long.BYTES;
        }
        if (instruction.getMnemonic() == Mnemonic.POP) {
            return rule.first() == Registers.RSP && distance == 0;
        }
        // A copy of the stack pointer is a variable's address, if the frame has any.
        boolean copiesFrame = instruction.getMnemonic() == Mnemonic.MOV
                && instruction.getOp1Kind() == OpKind.REGISTER
                && Operands.number(instruction.getOp1Register()) == rule.first()
                && instruction.getOp0Register() != Register.RSP
                && !Leaves.setsFramePointer(instruction);
        return copiesFrame && (rule.first() != Registers.RSP || distance == 0);
    }
}
