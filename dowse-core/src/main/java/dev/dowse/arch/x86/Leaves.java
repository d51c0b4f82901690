package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import java.util.Collection;
import java.util.stream.IntStream;

/** Recognises leaf functions, which run no code but their own, and use their return address only to return. */
final class Leaves {
    private Leaves() {}

    static boolean isLeaf(Disassembly code, long entry) {
        Body body = code.body(entry);
        Collection<Instruction> all = body.instructions().values();
        boolean hasFramePointer = all.stream().anyMatch(Leaves::setsFramePointer);
        return !code.hasFrameAt(entry)
                && all.stream().anyMatch(instruction -> instruction.getCode() == Code.RETNQ)
                && all.stream()
                        .allMatch(instruction -> staysWithin(body, instruction)
                                && (movesOwnFrame(code, instruction)
                                        || (looksOnlyBelow(instruction, Register.RSP)
                                                && (!hasFramePointer || looksOnlyBelow(instruction, Register.RBP)))));
    }

    private static boolean staysWithin(Body body, Instruction instruction) {
        int flow = instruction.getFlowControl();
        return instruction.getCode() == Code.RETNQ
                || ((flow == FlowControl.NEXT || Body.jumpsDirectly(instruction))
                        && Body.successors(instruction).stream().allMatch(body::has));
    }

    static boolean setsFramePointer(Instruction instruction) {
        return instruction.getMnemonic() == Mnemonic.MOV
                && instruction.getOp0Register() == Register.RBP
                && instruction.getOp1Register() == Register.RSP;
    }

    private static boolean movesOwnFrame(Disassembly code, Instruction instruction) {
        boolean isOfRegister =
                instruction.getOp0Kind() == OpKind.REGISTER && instruction.getOp0Register() != Register.RSP;
        return switch (instruction.getMnemonic()) {
            case Mnemonic.RET -> true;
            case Mnemonic.PUSH -> isOfRegister;
            case Mnemonic.POP -> isOfRegister && code.hasFrameAt(instruction.getIP());
            case Mnemonic.LEAVE -> code.hasFrameAt(instruction.getIP());
            default -> setsFramePointer(instruction);
        };
    }

    /** Whether an instruction uses a register that points into the frame only to reach the variables below. */
    private static boolean looksOnlyBelow(Instruction instruction, int register) {
        int number = Operands.number(register);
        if (!Operands.reads(instruction, number)) {
            return number != Registers.RSP
                    || !Operands.writes(instruction).registers().contains(number);
        }
        return instruction.getMemoryBase() == register
                && instruction.getMemoryDisplacement64() < 0
                && IntStream.range(0, instruction.getOpCount())
                        .noneMatch(i -> instruction.getOpKind(i) == OpKind.REGISTER
                                && Operands.number(instruction.getOpRegister(i)) == number);
    }
}
