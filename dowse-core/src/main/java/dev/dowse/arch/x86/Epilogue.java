package dev.dowse.arch.x86;

import static java.util.Objects.requireNonNull;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.dowse.arch.FrameRule;
import dev.dowse.binary.elf.Extent;
import dev.dowse.language.expr.Term;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Unwinds code that has no table, by following its instructions from an address to a return. */
final class Epilogue {
    private static final int MOST_INSTRUCTIONS = 4000;

    /** mov $15, %rax; syscall */
    private static final ByteBuffer SIGRETURN = ByteBuffer.wrap(HexFormat.of().parseHex("48c7c00f0000000f05"));

    static final int SIGNAL_RETURN_SIZE = SIGRETURN.limit();

    /** For each register by DWARF number, its place among those that the kernel saves for a signal. */
    private static final int[] SAVED_AT = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16};

    private static final int SAVED_FROM = 40;

    private static final Term LOST = new Term.Missing("overwritten");

    /** The registers and the words pushed so far on one path, in terms of the registers at its start. */
    private record State(long address, Map<Integer, Term> registers, Map<Term, Term> stored) {
        Term get(int register) {
            return register < 0 ? LOST : registers.getOrDefault(register, Registers.numbered(register));
        }

        Term load(Term slot) {
            return stored.getOrDefault(slot, Term.load(slot, Long.BYTES));
        }
    }

    private Epilogue() {}

    /** The frame rule for an address; empty if no return can be reached. */
    static Optional<FrameRule> from(Disassembly code, long address) {
        if (isSignalReturn(code, address)) {
            return Optional.of(signalRule());
        }
        Optional<Extent> extent =
                code.file().extentAt(address).or(() -> code.file().extentAt(address - 1));
        Set<Long> seen = new HashSet<>();
        Deque<State> waiting = new ArrayDeque<>(List.of(new State(address, Map.of(), Map.of())));
        while (!waiting.isEmpty() && seen.size() < MOST_INSTRUCTIONS) {
            State state = waiting.poll();
            Instruction instruction = code.at(state.address());
            if (!seen.add(state.address()) || instruction.isInvalid()) {
                continue;
            }
            if (instruction.getFlowControl() == FlowControl.RETURN
                    && !(state.get(Registers.RSP) instanceof Term.Missing)) {
                return Optional.of(ruleAt(state));
            }
            State after = run(state, instruction);
            for (long next : Body.successors(instruction)) {
                // What follows a call that does not return is padding, or another function.
                boolean runsOff = next == instruction.getNextIP()
                        && extent.map(own -> own.end() == next)
                                .orElse(instruction.isCallNear() && Body.isPadding(code.at(next)));
                // Go starts a function again after a call that has grown its stack.
                boolean restarts = extent.filter(own -> own.start() == next).isPresent();
                if (!runsOff && !restarts) {
                    waiting.add(new State(next, after.registers(), after.stored()));
                }
            }
        }
        return Optional.empty();
    }

    private static FrameRule ruleAt(State state) {
        Map<Integer, Term> registers = new HashMap<>(state.registers());
        registers.keySet().retainAll(Registers.PRESERVED);
        registers.remove(Registers.RSP);
        registers.put(FrameRule.RETURN_ADDRESS, state.load(state.get(Registers.RSP)));
        return new FrameRule(state.get(Registers.RSP).plus(Long.BYTES), registers, FrameRule.Kind.INFERRED);
    }

    static FrameRule signalRule() {
        Map<Integer, Term> registers = new HashMap<>();
        for (int number = 0; number < SAVED_AT.length; number++) {
            registers.put(
                    number,
                    Term.load(Registers.SP.plus(SAVED_FROM + (long) SAVED_AT[number] * Long.BYTES), Long.BYTES));
        }
        return new FrameRule(requireNonNull(registers.get(Registers.RSP)), registers, FrameRule.Kind.SIGNAL);
    }

    private static State run(State state, Instruction instruction) {
        Map<Integer, Term> registers = new HashMap<>(state.registers());
        Map<Term, Term> stored = new HashMap<>(state.stored());
        int target = instruction.getOp0Kind() == OpKind.REGISTER ? Operands.number(instruction.getOp0Register()) : -1;
        int mnemonic = instruction.getMnemonic();
        Term sp = state.get(Registers.RSP);
        if (instruction.getFlowControl() == FlowControl.NEXT) {
            Operands.writes(instruction).registers().forEach(written -> registers.put(written, LOST));
        } else if (instruction.isCallNear() || instruction.isCallNearIndirect()) {
            IntStream.range(0, Registers.COUNT)
                    .filter(number -> !Registers.PRESERVED.contains(number))
                    .forEach(number -> registers.put(number, LOST));
        }
        if (mnemonic == Mnemonic.PUSH) {
            stored.put(sp.plus(-Long.BYTES), state.get(target));
            registers.put(Registers.RSP, sp.plus(-Long.BYTES));
        } else if (mnemonic == Mnemonic.POP || mnemonic == Mnemonic.LEAVE) {
            Term top = mnemonic == Mnemonic.POP ? sp : state.get(Registers.RBP);
            registers.put(mnemonic == Mnemonic.POP ? target : Registers.RBP, state.load(top));
            registers.put(Registers.RSP, top.plus(Long.BYTES));
        } else if (mnemonic == Mnemonic.MOV
                && instruction.getOp0Kind() == OpKind.MEMORY
                && Register.isGPR64(instruction.getOp1Register())) {
            stored.put(slot(state, instruction), state.get(Operands.number(instruction.getOp1Register())));
        } else if (target >= 0 && Register.isGPR64(instruction.getOp0Register())) {
            result(state, instruction, target).ifPresent(value -> registers.put(target, value));
        }
        return new State(state.address(), registers, stored);
    }

    private static Optional<Term> result(State state, Instruction instruction, int target) {
        int kind = instruction.getOp1Kind();
        boolean byConstant = kind == OpKind.IMMEDIATE8TO64 || kind == OpKind.IMMEDIATE32TO64;
        return Optional.ofNullable(
                switch (instruction.getMnemonic()) {
                    case Mnemonic.ADD -> byConstant ? state.get(target).plus(instruction.getImmediate(1)) : null;
                    case Mnemonic.SUB -> byConstant ? state.get(target).plus(-instruction.getImmediate(1)) : null;
                    case Mnemonic.LEA -> slot(state, instruction);
                    case Mnemonic.MOV ->
                        kind == OpKind.MEMORY
                                ? state.load(slot(state, instruction))
                                : kind == OpKind.REGISTER
                                        ? state.get(Operands.number(instruction.getOp1Register()))
                                        : null;
                    default -> null;
                });
    }

    /** A function that realigns its stack keeps the old stack pointer in its frame, but nothing is followed further. */
    private static Term slot(State state, Instruction instruction) {
        int base = Operands.number(instruction.getMemoryBase());
        boolean isTwiceLoaded = state.get(base)
                .contains(
                        term -> term instanceof Term.Load load && load.address().contains(Term.Load.class::isInstance));
        return instruction.getMemoryIndex() == Register.NONE && !isTwiceLoaded
                ? state.get(base).plus(instruction.getMemoryDisplacement64())
                : LOST;
    }

    static boolean isSignalReturn(Disassembly code, long address) {
        return code.file().elf().loaded(address, SIGRETURN.limit()).equals(SIGRETURN);
    }

    /** Whether the bytes before an address can be a call. */
    static boolean followsCall(Disassembly code, long address) {
        return IntStream.rangeClosed(2, 7).anyMatch(length -> {
            ByteBuffer bytes = code.file().elf().loaded(address - length, length);
            return bytes.limit() == length && lengthOfCall(bytes) == length;
        });
    }

    /** The length of a call without its prefixes; 0 if the bytes are not a call. */
    private static int lengthOfCall(ByteBuffer bytes) {
        int mode = (bytes.get(1) >> 6) & 3;
        int base = bytes.get(1) & 7;
        if (bytes.get(0) != (byte) 0xff || ((bytes.get(1) >> 3) & 7) != 2) {
            return bytes.get(0) == (byte) 0xe8 ? 5 : 0;
        }
        boolean hasIndex = mode != 3 && base == 4;
        boolean isAbsolute = mode == 0 && (hasIndex && bytes.limit() > 2 ? bytes.get(2) & 7 : base) == 5;
        return 2 + (hasIndex ? 1 : 0) + (mode == 1 ? 1 : mode == 2 || isAbsolute ? 4 : 0);
    }
}
