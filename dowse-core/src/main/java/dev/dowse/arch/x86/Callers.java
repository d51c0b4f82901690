package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import dev.dowse.arch.Flow;
import dev.dowse.arch.MachineCode;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.LongFunction;
import java.util.function.Predicate;

/** The direct calls in a file, and what they show of the functions that they call. */
final class Callers {
    private static final int MOST_FUNCTIONS = 64;

    private final Disassembly code;

    Callers(Disassembly code) {
        this.code = code;
    }

    /** The calls and long jumps to a function, from other functions or itself. */
    List<Long> of(long function) {
        return code.references().to(function).stream()
                .map(offset -> offset - 1)
                .filter(address ->
                        code.at(address).isCallNear() || code.at(address).isJmpNear())
                .filter(address ->
                        bodyAround(address).filter(body -> body.has(address)).isPresent())
                .toList();
    }

    private Optional<Body> bodyAround(long address) {
        return code.file().extentAt(address).map(extent -> code.body(extent.start()));
    }

    /** See {@link MachineCode#keepsResult}. */
    boolean keepsResult(
            long function, int register, boolean reloadsFromFrame, LongFunction<MachineCode.ResultUse> results) {
        Body body = code.body(function);
        if (!canChange(body, register, new HashSet<>())) {
            // A caller that knows that the register is never changed can keep a value of its own there.
            return false;
        }
        if (body.instructions().values().stream().anyMatch(i -> makesResult(body, i, register, reloadsFromFrame))) {
            return true;
        }
        return isTaken(function, register, results, new HashSet<>());
    }

    private boolean canChange(Body body, int register, Set<Long> seen) {
        return seen.add(body.start())
                && (seen.size() > MOST_FUNCTIONS
                        || body.instructions().values().stream()
                                .anyMatch(instruction -> instruction.getFlowControl() == FlowControl.INDIRECT_CALL
                                        || instruction.getFlowControl() == FlowControl.INDIRECT_BRANCH
                                        || Operands.writes(instruction)
                                                .registers()
                                                .contains(register))
                        || body.callees().stream().anyMatch(callee -> canChange(code.body(callee), register, seen)));
    }

    private boolean makesResult(Body body, Instruction instruction, int register, boolean reloadsFromFrame) {
        boolean isLoad =
                instruction.getOp1Kind() == OpKind.MEMORY && PrologueCopies.COPIES.contains(instruction.getMnemonic());
        int base = Operands.number(instruction.getMemoryBase());
        boolean isReload = reloadsFromFrame && (base == Registers.RSP || base == Registers.RBP);
        boolean setsIt = instruction.getOpCount() > 0
                && instruction.getOp0Kind() == OpKind.REGISTER
                && Operands.number(instruction.getOp0Register()) == register
                && instruction.getMnemonic() != Mnemonic.POP
                // A volatile read has to put its value somewhere.
                && (!isLoad || isReload)
                && Operands.writes(instruction).registers().contains(register);
        if (!setsIt) {
            return false;
        }
        List<Instruction> ends = nextUses(body, instruction.getNextIP(), register);
        return ends.stream().anyMatch(end -> end.getFlowControl() == FlowControl.RETURN)
                && ends.stream().noneMatch(end -> Operands.reads(end, register))
                && nextUsesPassNoTest(body, instruction);
    }

    /** An instruction may be there only for its flags. */
    private static boolean nextUsesPassNoTest(Body body, Instruction instruction) {
        Instruction next = body.instructions().get(instruction.getNextIP());
        return instruction.getRflagsModified() == 0 || next == null || next.getRflagsRead() == 0;
    }

    /** A function with no direct call is called through a pointer, and so by the convention. */
    private boolean isTaken(long function, int register, LongFunction<MachineCode.ResultUse> results, Set<Long> seen) {
        if (!seen.add(function) || seen.size() > MOST_FUNCTIONS) {
            return false;
        }
        List<Long> calls = of(function);
        return calls.isEmpty() || calls.stream().anyMatch(call -> takesResult(call, register, results, seen));
    }

    private boolean takesResult(long call, int register, LongFunction<MachineCode.ResultUse> results, Set<Long> seen) {
        Body caller = bodyAround(call).orElseThrow();
        // The caller's own result may have been dropped too.
        BooleanSupplier passesItOn = () -> switch (results.apply(call)) {
            case NONE -> false;
            case ALWAYS -> true;
            case IF_USED -> isTaken(caller.start(), register, results, seen);
        };
        Instruction instruction = code.at(call);
        if (!instruction.isCallNear()) {
            return passesItOn.getAsBoolean();
        }
        return nextUses(caller, instruction.getNextIP(), register).stream()
                .anyMatch(end -> end.getFlowControl() == FlowControl.RETURN
                        ? passesItOn.getAsBoolean()
                        : Operands.reads(end, register) && end.getMnemonic() != Mnemonic.PUSH);
    }

    /** On each path from an address, the first instruction to use the result register, call or return. */
    private List<Instruction> nextUses(Body body, long from, int register) {
        Predicate<Long> ends = address -> {
            Instruction instruction = body.instructions().get(address);
            return instruction == null
                    || instruction.getFlowControl() == FlowControl.RETURN
                    || instruction.getFlowControl() == FlowControl.CALL
                    || instruction.getFlowControl() == FlowControl.INDIRECT_CALL
                    || Operands.reads(instruction, register)
                    || Operands.writes(instruction).registers().contains(register);
        };
        return Flow.search(from, address -> Body.successors(code.at(address)), ends).stream()
                .filter(address -> body.has(address) && ends.test(address))
                .map(code::at)
                .toList();
    }
}
