package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Architecture;
import dev.dowse.arch.FrameRule;
import java.util.Arrays;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** Follows one copy of a stack from frame to frame. It is used again for the next. */
final class Unwinder {
    static final int IP = FrameRule.RETURN_ADDRESS;
    static final int SP = Architecture.HOST.stackPointer();
    private static final int PUSHED = Architecture.HOST.bytesPushedByCall();
    static final int FP = Architecture.HOST.framePointer();
    private static final String GENERATED = "the frames of generated code are not known";

    private final CodePoints code;
    private final UnwindRuleCache unwindRules;
    private final Step.Machine machine = new Step.Machine();
    private @Nullable Step lastRetraced;

    /** Whether no frame has been unwound yet. */
    private boolean isOnTop;

    /** How many frames the next stack may have. */
    int maxFrames;

    /** The result: the first {@code count} points, and in {@code cut} why they stop if the stack goes on. */
    CodePoint[] points = new CodePoint[64];

    /** The stack pointer at each point, where it is known. */
    long[] places = new long[points.length];

    int count;

    @Nullable
    String cut;

    Unwinder(CodePoints code, UnwindRuleCache unwindRules) {
        this.unwindRules = unwindRules;
        this.code = code;
    }

    void clear() {
        count = 0;
        cut = null;
        lastRetraced = null;
    }

    void unwind(StackCopy copy, AddressSpace space) {
        count = 0;
        for (int number = 0; number <= IP; number++) {
            machine.registers[number] = copy.field(Abi.Stack.REGISTERS + number * Long.BYTES);
        }
        machine.known = (1 << (IP + 1)) - 1;
        machine.leftGoroutine = copy.leftGoroutineAt();
        machine.leftForCallback = copy.field(Abi.Stack.CALLBACK);
        long callee = copy.field(Abi.Stack.CALLEE);

        CodePoint returned = callee == 0 ? null : code.at(space, callee, false);
        if (returned != null) {
            add(returned, 0);
        }
        isOnTop = returned == null;
        cut = copy.has(Abi.STACK_COMPAT) ? "32-bit code cannot be unwound" : follow(copy, space, callee != 0);
    }

    /** Whether {@link #unwind} or {@link #resume} has stopped because a runtime has to walk the next frame. */
    boolean isAtGeneratedCode() {
        return GENERATED.equals(cut);
    }

    long instructionPointer() {
        return machine.registers[IP];
    }

    long stackPointer() {
        return machine.registers[SP];
    }

    /** Goes on unwinding in a native frame that has called generated code. */
    void resume(StackCopy copy, AddressSpace space, long ip, long sp, long fp) {
        machine.registers[IP] = ip;
        machine.registers[SP] = sp;
        machine.registers[FP] = fp;
        machine.known = 1 << IP | 1 << SP | 1 << FP;
        isOnTop = false;
        cut = follow(copy, space, true);
    }

    /** Finds the points of a stack that the BPF programs have walked, by the rules that {@link #unwind} has cached. */
    void retrace(StackCopy walked, AddressSpace space) {
        clear();
        boolean goesOn = true;
        while (goesOn && count < walked.addressCount()) {
            goesOn = retrace(space, walked.address(count), 0, count > 0);
        }
    }

    /** Adds the next frame of a stack that has been walked. False if the stack ends there. */
    boolean retrace(AddressSpace space, long address, long place, boolean afterCall) {
        CodePoint point = code.at(space, address, afterCall);
        if (point == null || (!point.isPlausible && isGuess(lastRetraced))) {
            cut = whyNoCode(lastRetraced);
            return false;
        }
        if (count >= maxFrames) {
            cut = Stacks.TOO_DEEP;
            return false;
        }
        add(point, place);
        cut = point.cut;
        lastRetraced = point.step;
        return lastRetraced != null;
    }

    /** Adds a frame of native code whose caller a runtime's walk has found. */
    void addWalked(AddressSpace space, long address, boolean afterCall) {
        CodePoint point = code.at(space, address, afterCall);
        if (point != null) {
            add(point, 0);
        }
    }

    void add(CodePoint point, long place) {
        if (count == points.length) {
            points = Arrays.copyOf(points, 2 * count);
            places = Arrays.copyOf(places, 2 * count);
        }
        places[count] = place;
        points[count++] = point;
    }

    /** Moves the last few points, so that the first of them has an index. Their places are of no use afterwards. */
    void moveLast(int moved, int index) {
        Collections.rotate(Arrays.asList(points).subList(index, count), moved);
    }

    private @Nullable String follow(StackCopy copy, AddressSpace space, boolean startsAfterCall) {
        boolean afterCall = startsAfterCall;
        long salt = copy.field(Abi.Stack.SALT);
        boolean cachesRules = !space.hasEnded();
        long firstFrame = copy.field(Abi.Stack.FIRST_FRAME);
        Step last = null;
        while (true) {
            long sp = machine.registers[SP];
            if (copy.isOnProbePage(machine.registers[IP])) {
                // The trampoline is either still in the slot, or has just been returned to from it.

                machine.registers[IP] = copy.replacedAt(sp - PUSHED);
                afterCall = true;
                if (machine.registers[IP] == 0) {
                    return "a return probe hides the caller";
                }
            }
            if (space.isGenerated(machine.registers[IP])) {
                return GENERATED;
            }
            CodePoint point = code.at(space, machine.registers[IP], afterCall);
            if (point == null || (!point.isPlausible && isGuess(last))) {
                boolean isAbsent = machine.registers[IP] == 0 && copy.has(Abi.STACK_HOLES);
                return isAbsent ? "part of the stack is not in memory" : whyNoCode(last);
            }
            if (afterCall != isOnTop && cachesRules) {
                unwindRules.put(salt, machine.registers[IP], afterCall, point.cachedRule);
            }
            if (count >= maxFrames) {
                return Stacks.TOO_DEEP;
            }
            add(point, sp);
            isOnTop = false;
            if (point.goSwitch != null && point.goSwitch.undo(machine, copy::word, word -> space.at(word) != null)) {
                last = null;
                continue;
            }
            // The loader's first instructions have no unwind table that marks them as the outermost frame.
            if (point.step == null || sp == firstFrame) {
                return point.cut;
            }
            long least = afterCall ? PUSHED : 0;
            last = point.step;
            afterCall = last.kind != FrameRule.Kind.SIGNAL;
            if (!last.apply(machine, copy)) {
                return whyNoCaller(copy, last);
            }
            // Only vfork, which pops its return address, has a frame of no size.
            long next = machine.registers[SP];
            if (afterCall && next < sp + least && !(copy.isOnLeftGoroutine(next) && !copy.isOnLeftGoroutine(sp))) {
                return isGuess(last) ? "no unwind table, and no frame pointer" : "the stack is damaged";
            }
        }
    }

    private static boolean isGuess(@Nullable Step step) {
        return step != null && (step.kind == FrameRule.Kind.INFERRED || step.kind == FrameRule.Kind.FRAME_POINTER);
    }

    private static String whyNoCode(@Nullable Step last) {
        return isGuess(last)
                ? "no unwind table, and no frame pointer"
                : last == null ? "the thread is in no known code" : "the return address is in no known code";
    }

    private String whyNoCaller(StackCopy copy, Step last) {
        if (machine.missedCopy
                && copy.has(Abi.STACK_CUT)
                && machine.lastRead - copy.field(Abi.Stack.START) < 1 << 24
                && machine.lastRead > copy.field(Abi.Stack.START)) {
            return "the stack is larger than what is copied";
        }
        return isGuess(last)
                ? "no unwind table, and no frame pointer"
                : machine.missedCopy
                        ? "the caller is on another stack"
                        : "the unwind table needs a register that is lost";
    }
}
