package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import dev.dowse.arch.Exits;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;

/** Finds where a call of a function can end, by following its tail calls. */
final class ExitSearch {
    /** Each function that is followed gets breakpoints, which slow all its callers. */
    private static final int MOST_FOLLOWED = 32;

    private static final long NOWHERE = -1;

    private final Disassembly code;
    private final long avoided;
    private final List<Body> bodies = new ArrayList<>();
    private final Exits exits = new Exits(new TreeSet<>(), new TreeSet<>(), new TreeMap<>(), new TreeSet<>());

    private ExitSearch(Disassembly code, long entry, long avoided) {
        this.code = code;
        this.avoided = avoided;
        bodies.add(code.body(entry));
        for (int i = 0; i < bodies.size(); i++) {
            Body body = bodies.get(i);
            exits.undecoded().addAll(body.undecoded());
            for (Instruction instruction : body.instructions().values()) {
                add(body, instruction);
            }
        }
    }

    static Exits of(Disassembly code, long entry) {
        return new ExitSearch(code, entry, NOWHERE).exits;
    }

    static Set<Long> returnsAvoiding(Disassembly code, long entry, long avoided) {
        return new ExitSearch(code, entry, avoided).exits.returns();
    }

    /** A function's body, and those that are searched with it. */
    static List<Body> bodiesOf(Disassembly code, long entry) {
        return new ExitSearch(code, entry, NOWHERE).bodies;
    }

    private void add(Body body, Instruction instruction) {
        long address = instruction.getIP();
        if (instruction.getFlowControl() == FlowControl.RETURN) {
            exits.returns().add(address);
        } else if (instruction.getFlowControl() == FlowControl.INDIRECT_BRANCH) {
            if (!isSwitch(body, instruction) && !code.hasFrameAt(address)) {
                exits.departures().add(address);
            }
        } else if (Body.jumpsDirectly(instruction) && !body.owns(instruction.getNearBranchTarget())) {
            long target = instruction.getNearBranchTarget();
            if (!isRetpoline(code, target)
                    && follow(target, isAlias(code, body, target), () -> code.hasFrameAt(address))) {
                exits.tailCalls().put(address, target);
            } else {
                exits.departures().add(address);
            }
        }
        if (Body.fallsThrough(instruction) && !body.owns(instruction.getNextIP()) && !isCall(instruction)) {
            // Assembly code can run on into the next function.
            long next = instruction.getNextIP();
            while (!code.isFunctionCode(next) && code.at(next).getMnemonic() == Mnemonic.NOP) {
                next = code.at(next).getNextIP();
            }
            if (!code.hasFrameAt(address)) {
                follow(next, false, () -> false);
            }
        }
    }

    /** A retpoline jumps through a register by calling ahead and overwriting the return address. */
    private static boolean isRetpoline(Disassembly code, long address) {
        Instruction call = code.at(address);
        return call.isCallNear()
                && code.at(call.getNextIP()).getMnemonic() == Mnemonic.PAUSE
                && code.at(call.getNearBranchTarget()).getMnemonic() == Mnemonic.MOV;
    }

    /** A function that is one jump stands for another, which in a stripped musl has neither symbol nor unwind table. */
    private static boolean isAlias(Disassembly code, Body body, long target) {
        return body.instructions().size() == 1 && !code.isStub(target);
    }

    private static boolean isCall(Instruction instruction) {
        return instruction.isCallNear() || instruction.isCallNearIndirect();
    }

    /** A jump out of a frame goes to another part of the same function, and is always followed. */
    private boolean follow(long target, boolean isKnownCode, BooleanSupplier isPart) {
        if (target == avoided || bodies.stream().anyMatch(body -> body.has(target))) {
            return true;
        }
        return (isKnownCode || code.isFunctionCode(target))
                && (bodies.size() < MOST_FOLLOWED || isPart.getAsBoolean())
                && bodies.add(code.body(target));
    }

    /**
     * Position-independent code adds a table's entry to the table's address. Other jumps are told apart as they run.
     */
    private static boolean isSwitch(Body body, Instruction jump) {
        Map.Entry<Long, Instruction> before = body.instructions().lowerEntry(jump.getIP());
        Instruction sum = before == null ? jump : before.getValue();
        return jump.getOp0Kind() == OpKind.REGISTER
                && sum.getMnemonic() == Mnemonic.ADD
                && sum.getOp0Register() == jump.getOp0Register()
                && sum.getOp1Kind() == OpKind.REGISTER;
    }
}
