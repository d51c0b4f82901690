package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.EncodingKind;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.dowse.abi.Abi;
import dev.dowse.arch.Shortcut;
import dev.dowse.binary.elf.Extent;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds the way from a function's first instruction to one that the kernel emulates. */
final class Shortcuts {
    private static final int MOST_PASSED = 12;

    /** The instructions that a shortcut may pass. No no-op is among them, since other tools patch those into jumps. */
    private static final Set<Integer> HARMLESS = Set.of(
            Mnemonic.ENDBR64,
            Mnemonic.MOV,
            Mnemonic.MOVZX,
            Mnemonic.MOVSX,
            Mnemonic.MOVSXD,
            Mnemonic.LEA,
            Mnemonic.ADD,
            Mnemonic.SUB,
            Mnemonic.AND,
            Mnemonic.OR,
            Mnemonic.XOR,
            Mnemonic.NOT,
            Mnemonic.NEG,
            Mnemonic.SHL,
            Mnemonic.SHR,
            Mnemonic.SAR,
            Mnemonic.CMP,
            Mnemonic.TEST,
            Mnemonic.MOVD,
            Mnemonic.MOVQ,
            Mnemonic.MOVAPS,
            Mnemonic.MOVAPD,
            Mnemonic.PXOR,
            Mnemonic.XORPS);

    private Shortcuts() {}

    static Optional<Shortcut> from(Disassembly code, long entry) {
        Set<Integer> changed = new HashSet<>();
        Instruction instruction = code.at(entry);
        for (int passed = 0; Placements.isStepped(code, instruction.getIP()); passed++) {
            if (passed == MOST_PASSED || !isHarmless(instruction)) {
                return Optional.empty();
            }
            changed.addAll(Operands.writes(instruction).registers());
            if (instruction.getRflagsModified() != 0) {
                changed.add(Abi.INPUT_FLAGS);
            }
            instruction = code.at(instruction.getNextIP());
        }
        // The kernel has emulated calls without regard to shadow stacks.
        boolean isFit = instruction.getIP() != entry
                && !instruction.isCallNear()
                && Placements.exactlyAt(code, instruction.getIP()).isPresent()
                && changed.stream().noneMatch(Registers.PRESERVED::contains);
        return Optional.of(new Shortcut(entry, instruction.getIP(), changed))
                .filter(shortcut ->
                        isFit && staysInFunction(code, entry, shortcut.address()) && !maySwitchInto(code, entry));
    }

    private static boolean isHarmless(Instruction instruction) {
        return HARMLESS.contains(instruction.getMnemonic())
                && instruction.getEncoding() == EncodingKind.LEGACY
                && IntStream.range(0, instruction.getOpCount()).allMatch(i -> isHarmless(instruction, i));
    }

    private static boolean isHarmless(Instruction instruction, int operand) {
        return switch (instruction.getOpKind(operand)) {
            case OpKind.REGISTER ->
                Register.isGPR(instruction.getOpRegister(operand))
                        || Register.isXMM(instruction.getOpRegister(operand));
            case OpKind.MEMORY -> instruction.getMnemonic() == Mnemonic.LEA;
            default -> true;
        };
    }

    private static boolean staysInFunction(Disassembly code, long entry, long address) {
        Optional<Extent> extent = code.file().extentAt(entry);
        return extent.filter(own -> own.contains(address)).isPresent()
                && code.file().functions().next(entry).orElse(Long.MAX_VALUE) > address;
    }

    /**
     * A jump table's targets are not known, but no target of a table that is used within a frame lies ahead of that
     * frame.
     */
    private static boolean maySwitchInto(Disassembly code, long entry) {
        return code.body(entry).instructions().values().stream()
                .anyMatch(jump -> jump.getFlowControl() == FlowControl.INDIRECT_BRANCH
                        && !jump.isIPRelativeMemoryOperand()
                        && !code.hasFrameAt(jump.getIP()));
    }
}
