package dev.dowse.decode.stack;

import dev.dowse.arch.StackSwitch;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.event.Frame;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All that is known of one address in a process. It is compared by identity, which is why it is not a record. */
final class CodePoint {
    /** Stands in for its identity in hashes, since the JVM is slow to give an object's first. */
    final int serial = ThreadLocalRandom.current().nextInt();

    /** How to reach its caller; null if the stack ends here. */
    final @Nullable Step step;

    /** The step as a rule for the BPF programs' {@link UnwindRuleCache}. */
    final long cachedRule;

    /** Why the stack is cut here, if it is. */
    final @Nullable String cut;

    /** False if no call can have returned to this address. */
    final boolean isPlausible;

    /** Go's switch of stacks, which takes the place of the step where that is known only from the stack's copy. */
    final @Nullable StackSwitch goSwitch;

    private final boolean isCompiled;
    private final Supplier<List<Frame>> naming;
    private @Nullable List<Frame> frames;
    private List<RuntimeCode.Call> calls = List.of();

    /** Names take far longer than rules, so they wait until the rules of the whole stack have been cached. */
    CodePoint(Supplier<List<Frame>> naming, @Nullable Step step, @Nullable String cut, boolean isPlausible) {
        this(naming, step, cut, isPlausible, false, true, null);
    }

    private CodePoint(
            Supplier<List<Frame>> naming,
            @Nullable Step step,
            @Nullable String cut,
            boolean isPlausible,
            boolean isCompiled,
            boolean isSettled,
            @Nullable StackSwitch goSwitch) {
        this.naming = naming;
        this.step = step;
        this.cachedRule = !isSettled ? UnwindRuleCache.NONE : step == null ? UnwindRuleCache.LAST : step.cachedRule;
        this.cut = cut;
        this.isPlausible = isPlausible;
        this.isCompiled = isCompiled;
        this.goSwitch = goSwitch;
    }

    /** A point where Go switches stacks; {@code cut} is why the stack ends if the switch cannot be undone. */
    static CodePoint switching(Supplier<List<Frame>> naming, StackSwitch goSwitch, String cut) {
        return new CodePoint(naming, null, cut, true, false, false, goSwitch);
    }

    /** A copy of this point in a file, with its frames as a process has them. */
    CodePoint named(Supplier<List<Frame>> inProcess) {
        return new CodePoint(inProcess, step, cut, isPlausible, false, goSwitch == null, goSwitch);
    }

    /**
     * A point in code that was made at run time. Unless it {@code isSettled}, its step may yet turn out to be another.
     */
    static CodePoint compiled(Frame frame, @Nullable Step step, @Nullable String cut, boolean isSettled) {
        return new CodePoint(() -> List.of(frame), step, cut, true, true, isSettled, null);
    }

    /**
     * A point in a file that could not be read. Unless it {@code isSettled}, no rule is cached that would end a walk
     * there.
     */
    static CodePoint unread(Frame frame, String cut, boolean isSettled) {
        return new CodePoint(() -> List.of(frame), null, cut, true, false, isSettled, null);
    }

    /** A position in a runtime's code, or a gap. The BPF programs have found its caller, so it has no step. */
    static CodePoint ofRuntime(List<RuntimeCode.Call> calls) {
        CodePoint point =
                new CodePoint(() -> calls.stream().map(RuntimeCode.Call::frame).toList(), null, null, true);
        point.calls = calls;
        return point;
    }

    /** The frames of a runtime's point; none for native code. */
    List<RuntimeCode.Call> calls() {
        return calls;
    }

    boolean isCompiled() {
        return isCompiled;
    }

    /** The frames at this address, innermost first; there are several where functions are inlined. */
    List<Frame> frames() {
        if (frames == null) {
            frames = naming.get();
        }
        return frames;
    }
}
