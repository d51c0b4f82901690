package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.EncodingKind;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.Extent;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The way from a function's first instruction, which the kernel would have to step, to a later one that it emulates.
 * Nothing on it can fault or branch. {@link SideEntrances} says whether anything else leads into it.
 *
 * @param changed the inputs that are written on the way
 */
public record Shortcut(long entry, long address, Set<Integer> changed) {
    private static final int MOST_PASSED = 12;

    /** No no-op is among them, since other tools patch those into jumps. */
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

    /** rbx, rbp, rsp and r12 to r15, from which stacks are unwound. */
    private static final Set<Integer> KEPT_FOR_CALLER = Set.of(3, 6, 7, 12, 13, 14, 15);

    public static Optional<Shortcut> from(Disassembly code, long entry) {
        Set<Integer> changed = new HashSet<>();
        Instruction instruction = code.at(entry);
        for (int passed = 0; Placement.isStepped(code, instruction.getIP()); passed++) {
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
                && Placement.exactlyAt(code, instruction.getIP()).isPresent()
                && changed.stream().noneMatch(KEPT_FOR_CALLER::contains);
        return Optional.of(new Shortcut(entry, instruction.getIP(), changed))
                .filter(shortcut -> isFit && shortcut.staysInFunction(code) && !maySwitchInto(code, entry));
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

    private boolean staysInFunction(Disassembly code) {
        Optional<Extent> extent = code.file().extentAt(entry);
        return extent.filter(own -> own.contains(address)).isPresent()
                && code.file().functions().next(entry).orElse(Long.MAX_VALUE) > address;
    }

    /** A table's targets are not known, but none that is used within a frame lies ahead of that frame. */
    private static boolean maySwitchInto(Disassembly code, long entry) {
        return code.body(entry).instructions().values().stream()
                .anyMatch(jump -> jump.getFlowControl() == FlowControl.INDIRECT_BRANCH
                        && !jump.isIPRelativeMemoryOperand()
                        && !code.hasFrameAt(jump.getIP()));
    }
}
