package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedMemory;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Term;
import java.util.HashSet;
import java.util.Set;

/** Converts the decoder's registers and operands to the evaluator's. */
final class Operands {
    /** DWARF's number for each register, in the processor's order. */
    private static final int[] DWARF_NUMBERS = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

    private Operands() {}

    /** What an instruction may change: registers by their DWARF numbers, and memory. */
    record Writes(Set<Integer> registers, boolean memory) {}

    /** A register's DWARF number; negative unless it is a general register, or a part of one. */
    static int number(int register) {
        return Register.isGPR(register) ? DWARF_NUMBERS[Register.getFullRegister(register) - Register.RAX] : -1;
    }

    static Term register(int register) {
        return register == Register.NONE ? Term.of(0) : Registers.numbered(number(register));
    }

    static Term address(Instruction instruction) {
        Term segment = instruction.getSegmentPrefix() == Register.FS ? Term.Input.THREAD_POINTER : Term.of(0);
        return register(instruction.getMemoryIndex())
                .apply(Operator.MULTIPLY, instruction.getMemoryIndexScale())
                .apply(Operator.ADD, register(instruction.getMemoryBase()))
                .apply(Operator.ADD, segment)
                .plus(instruction.getMemoryDisplacement64());
    }

    static Writes writes(Instruction instruction) {
        InstructionInfo info = new InstructionInfoFactory().getInfo(instruction);
        Set<Integer> registers = new HashSet<>();
        for (UsedRegister used : info.getUsedRegisters()) {
            if (isWrite(used.getAccess()) && number(used.getRegister()) >= 0) {
                registers.add(number(used.getRegister()));
            }
        }
        boolean memory = false;
        for (UsedMemory used : info.getUsedMemory()) {
            memory |= isWrite(used.getAccess());
        }
        return new Writes(registers, memory);
    }

    static boolean reads(Instruction instruction, int number) {
        for (UsedRegister used :
                new InstructionInfoFactory().getInfo(instruction).getUsedRegisters()) {
            if (number(used.getRegister()) == number
                    && used.getAccess() != OpAccess.WRITE
                    && used.getAccess() != OpAccess.COND_WRITE) {
                return true;
            }
        }
        return false;
    }

    private static boolean isWrite(int access) {
        return access == OpAccess.WRITE
                || access == OpAccess.COND_WRITE
                || access == OpAccess.READ_WRITE
                || access == OpAccess.READ_COND_WRITE;
    }
}
