package dev.dowse.decode.stack;

import dev.dowse.arch.Architecture;
import dev.dowse.arch.FrameRule;
import dev.dowse.arch.FrameState;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Term;
import java.util.TreeMap;

/** A {@link FrameRule}, made quick to apply. Nearly all its terms are a register plus a number, or a word from there. */
final class Step {

    private static final int SLOTS = FrameState.SLOTS;
    private static final int SP = Architecture.HOST.stackPointer();
    private static final int FP = Architecture.HOST.framePointer();
    private static final int PRESERVED = Architecture.HOST.calleeSavedRegisters();

    /** A frame's registers, and what applying a rule to them has met. */
    static final class Machine extends FrameState {
        long[] spare = new long[SLOTS];
        /** Set when a term has needed what is not known. */
        boolean failed;
        /** Where the last word was read. */
        long lastRead;
        /** Whether the last word read was outside the copy. */
        boolean missedCopy;
    }

    /** A term as a register plus an offset, or a load from there; {@code base} is negative if it has another form. */
    private record Quick(int target, int base, long offset, boolean loads, Term term) {
        static Quick of(int target, Term term) {
            boolean loads = term instanceof Term.Load load && load.size() == Long.BYTES;
            Term address = loads ? term.parts().getFirst() : term;
            if (address instanceof Term.Calculation(Operator operator, Term.Input(int base), Term.Constant(long offset))
                    && operator == Operator.ADD) {
                return new Quick(target, base, offset, loads, term);
            }
            return new Quick(target, address instanceof Term.Input(int base) ? base : -1, 0, loads, term);
        }
    }

    final FrameRule.Kind kind;

    /** This step as a rule for the BPF programs, if it is simple enough; otherwise {@link UnwindRuleCache#NONE}. */
    final long cachedRule;

    private final Quick frameAddress;

    /** The rules for the caller's registers; that for the return address comes last. */
    private final Quick[] registers;

    Step(FrameRule rule) {
        this.kind = rule.kind();
        this.frameAddress = Quick.of(FrameRule.FRAME.index(), rule.frameAddress());
        this.registers = new TreeMap<>(rule.registers())
                .entrySet().stream()
                        .map(entry -> Quick.of(entry.getKey(), entry.getValue()))
                        .toArray(Quick[]::new);
        this.cachedRule = cachedRuleOf(rule);
    }

    private long cachedRuleOf(FrameRule rule) {
        Term savedBp = rule.registers().get(FP);
        long bpWords = savedBp == null ? 0 : wordsBelow(savedBp);
        boolean isSimple = kind != FrameRule.Kind.SIGNAL
                && !frameAddress.loads()
                && (frameAddress.base() == SP || frameAddress.base() == FP)
                && rule.registers().getOrDefault(SP, FrameRule.FRAME).equals(FrameRule.FRAME)
                && wordsBelow(rule.registers().getOrDefault(FrameRule.RETURN_ADDRESS, FrameRule.FRAME)) == 1;
        return isSimple
                ? UnwindRuleCache.of(frameAddress.base() == FP, frameAddress.offset(), bpWords)
                : UnwindRuleCache.NONE;
    }

    /** How far below the frame's address a term loads from; negative if it does anything else. */
    private static long wordsBelow(Term term) {
        Quick quick = Quick.of(0, term);
        boolean isSaved = quick.loads() && quick.base() == FrameRule.FRAME.index() && quick.offset() < 0;
        return isSaved && quick.offset() % Long.BYTES == 0 ? -quick.offset() / Long.BYTES : -1;
    }

    /** Moves to the caller's frame. False if its address, or the return address, cannot be had. */
    boolean apply(Machine machine, StackCopy copy) {
        machine.failed = machine.missedCopy = false;
        long frame = value(frameAddress, machine, copy);
        if (machine.failed) {
            return false;
        }
        machine.registers[frameAddress.target()] = frame;
        machine.known |= 1 << frameAddress.target();
        long[] next = machine.spare;
        System.arraycopy(machine.registers, 0, next, 0, SLOTS);
        next[SP] = frame;
        int known = (kind == FrameRule.Kind.FRAME_POINTER ? 0 : machine.known & PRESERVED) | 1 << SP;
        for (Quick register : registers) {
            machine.failed = false;
            next[register.target()] = value(register, machine, copy);
            known = machine.failed ? known & ~(1 << register.target()) : known | 1 << register.target();
        }
        machine.spare = machine.registers;
        machine.registers = next;
        machine.known = known;
        return !machine.failed;
    }

    private static long value(Quick quick, Machine machine, StackCopy copy) {
        if (quick.base() < 0 || quick.base() >= SLOTS) {
            return value(quick.term(), machine, copy);
        }
        machine.failed |= (machine.known >> quick.base() & 1) == 0;
        long address = machine.registers[quick.base()] + quick.offset();
        return quick.loads() ? read(address, machine, copy) : address;
    }

    private static long read(long address, Machine machine, StackCopy copy) {
        int at = machine.failed ? -1 : copy.positionOf(address);
        machine.lastRead = address;
        machine.missedCopy = at < 0 && !machine.failed;
        machine.failed |= at < 0;
        return at < 0 ? 0 : copy.wordAt(at);
    }

    private static long value(Term term, Machine machine, StackCopy copy) {
        if (term instanceof Term.Constant(long number)) {
            return number;
        }
        if (term instanceof Term.Input(int index) && index < SLOTS) {
            machine.failed |= (machine.known >> index & 1) == 0;
            return machine.registers[index];
        }
        if (term instanceof Term.Load(Term address, int size)) {
            return read(value(address, machine, copy), machine, copy) & -1L >>> (Long.SIZE - size * Byte.SIZE);
        }
        if (term instanceof Term.Calculation(Operator operator, Term left, Term right) && !operator.divides()) {
            return operator.on(value(left, machine, copy), value(right, machine, copy));
        }
        machine.failed = true;
        return 0;
    }
}
