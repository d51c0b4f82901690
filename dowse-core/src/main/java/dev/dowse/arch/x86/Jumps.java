package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.ConditionCode;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.OpKind;
import dev.dowse.binary.elf.Extent;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Term;

/** Conditions that tell, at a jump's breakpoint, what the jump is about to do. */
final class Jumps {
    private static final int CARRY = 0;
    private static final int PARITY = 2;
    private static final int ZERO = 6;
    private static final int SIGN = 7;
    private static final int OVERFLOW = 11;

    private Jumps() {}

    /** For a direct jump, whether it is taken; for an indirect one, whether it leaves its function. */
    static Term condition(Disassembly code, long address) {
        Instruction jump = code.at(address);
        if (jump.getFlowControl() == FlowControl.INDIRECT_BRANCH) {
            return leaves(code, jump);
        }
        if (jump.getFlowControl() == FlowControl.UNCONDITIONAL_BRANCH) {
            return Term.of(1);
        }
        if (!jump.isJccShortOrNear()) {
            return new Term.Missing("the jump does not test the flags");
        }
        // Each odd code is followed by its opposite.
        int condition = jump.getConditionCode();
        Term less = flag(SIGN).apply(Operator.XOR, flag(OVERFLOW));
        Term holds =
                switch (condition - 1 | 1) {
                    case ConditionCode.O -> flag(OVERFLOW);
                    case ConditionCode.B -> flag(CARRY);
                    case ConditionCode.E -> flag(ZERO);
                    case ConditionCode.BE -> flag(CARRY).apply(Operator.OR, flag(ZERO));
                    case ConditionCode.S -> flag(SIGN);
                    case ConditionCode.P -> flag(PARITY);
                    case ConditionCode.L -> less;
                    default -> less.apply(Operator.OR, flag(ZERO));
                };
        return condition % 2 == 1 ? holds : holds.not();
    }

    private static Term flag(int bit) {
        return Term.Input.FLAGS.apply(Operator.SHIFT_RIGHT, bit).apply(Operator.AND, 1);
    }

    private static Term leaves(Disassembly code, Instruction jump) {
        if (jump.isIPRelativeMemoryOperand()) {
            return Term.of(1);
        }
        Term target = jump.getOp0Kind() == OpKind.REGISTER
                ? Operands.register(jump.getOp0Register())
                : Term.load(Operands.address(jump), Long.BYTES);
        Term inFile = target.apply(Operator.SUBTRACT, Term.Input.IP).plus(jump.getIP());
        Term outside = Term.of(1);
        long start = code.file().extentAt(jump.getIP()).map(Extent::start).orElse(jump.getIP());
        for (Extent extent : code.body(start).extents()) {
            // A jump to its own first instruction is a new call.
            long first = extent.start() == start ? start + 1 : extent.start();
            outside = outside.apply(
                    Operator.AND,
                    inFile.plus(-first)
                            .apply(Operator.LESS, extent.end() - first)
                            .not());
        }
        return outside;
    }
}
