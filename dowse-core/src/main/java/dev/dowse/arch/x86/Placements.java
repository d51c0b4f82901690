package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.ConditionCode;
import com.github.icedland.iced.x86.EncodingKind;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.dowse.arch.Placement;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** Finds the instructions that the kernel can probe, and what it costs there. */
final class Placements {
    private static final int MOST_PASSED = 16;
    private static final Set<Integer> REFUSED_SEGMENTS = Set.of(Register.ES, Register.CS, Register.SS, Register.DS);

    private Placements() {}

    static Optional<Placement> exactlyAt(Disassembly code, long address) {
        return isProbeable(code.at(address)) ? Optional.of(new Placement(address, Set.of(), false)) : Optional.empty();
    }

    /** The first instruction at or soon after an address that the kernel can probe; empty if there is none. */
    static Optional<Placement> near(Disassembly code, long address) {
        Set<Integer> registers = new HashSet<>();
        boolean memory = false;
        Instruction instruction = code.at(address);
        for (int passed = 0; !isProbeable(instruction); passed++) {
            Operands.Writes writes = Operands.writes(instruction);
            if (!Body.fallsThrough(instruction)
                    || instruction.getFlowControl() != FlowControl.NEXT
                    || writes.registers().contains(Registers.RSP)
                    || passed == MOST_PASSED) {
                return Optional.empty();
            }
            registers.addAll(writes.registers());
            memory |= writes.memory();
            instruction = code.at(instruction.getNextIP());
        }
        return Optional.of(new Placement(instruction.getIP(), registers, memory));
    }

    /**
     * The kernel refuses some instructions, and gets others wrong. It has taken the opcodes of VEX and EVEX
     * instructions for those of jumps. A child that a stepped {@code syscall} makes starts on the kernel's page. Since
     * 6.18 it turns a long no-op into a call, which overwrites what a leaf function keeps below the stack pointer.
     */
    private static boolean isProbeable(Instruction instruction) {
        return !instruction.isInvalid()
                && instruction.getEncoding() == EncodingKind.LEGACY
                && !instruction.getLockPrefix()
                && !REFUSED_SEGMENTS.contains(instruction.getSegmentPrefix())
                && !instruction.isPrivileged()
                && instruction.getFlowControl() != FlowControl.INTERRUPT
                && instruction.getMnemonic() != Mnemonic.SYSCALL
                && !(instruction.getMnemonic() == Mnemonic.NOP && instruction.getLength() == 5);
    }

    static boolean isStepped(Disassembly code, long address) {
        Instruction instruction = code.at(address);
        return !instruction.isCallNear()
                && !instruction.isJmpShortOrNear()
                && !instruction.isJccShortOrNear()
                && !(instruction.getMnemonic() == Mnemonic.NOP && instruction.getLength() == 1)
                && !(instruction.getMnemonic() == Mnemonic.PUSH && instruction.getOp0Kind() == OpKind.REGISTER);
    }

    static long afterStackCheck(Disassembly code, long entry) {
        Instruction instruction = code.at(entry);
        boolean comparedWithLimit = false;
        for (int i = 0; i < 6 && !instruction.isCallNear(); i++) {
            if (comparedWithLimit && instruction.getConditionCode() == ConditionCode.BE) {
                return instruction.getNextIP();
            }
            comparedWithLimit = instruction.getMnemonic() == Mnemonic.CMP
                    && instruction.getOp1Kind() == OpKind.MEMORY
                    && instruction.getMemoryBase() == Register.R14
                    && (instruction.getOp0Register() == Register.RSP || instruction.getOp0Register() == Register.R12);
            instruction = code.at(instruction.getNextIP());
        }
        return entry;
    }
}
