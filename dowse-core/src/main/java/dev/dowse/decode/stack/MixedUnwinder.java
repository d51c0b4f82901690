package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.event.Frame;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Puts the frames that the BPF programs have walked for a runtime among the native frames of an {@link Unwinder}. */
final class MixedUnwinder {
    /** How much a runtime may push between noting its last frame and calling native code. */
    private static final int ANCHOR_SLACK = 128;

    private static final int MOST_GAPS = 256;

    private final Unwinder unwinder;
    private final CodeTable table;
    private final StackCopy copy;
    private final Map<String, CodePoint> gaps = new HashMap<>();

    /** The index of the next walked frame, and their number. */
    private int next;

    private int count;
    private String language = "";

    MixedUnwinder(Unwinder unwinder, CodeTable table, StackCopy copy) {
        this.unwinder = unwinder;
        this.table = table;
        this.copy = copy;
    }

    /** Leaves the stack of a process that has a runtime in the unwinder. */
    void unwind(AddressSpace space, Runtimes.Hosted runtime) {
        RuntimeBuild build = runtime.build();
        next = 0;
        count = copy.walkedFrames();
        language = build == null ? "" : build.language();
        // Python's layout is first guessed from a file's name.
        boolean isRead = build != null && copy.layout() == runtime.layout();
        boolean isGenerated = isRead && build != null && build.generatesCode();
        if (copy.has(Abi.STACK_WALKED)) {
            retrace(space, isGenerated);
        } else {
            unwinder.unwind(copy, space);
            crossRuns(space, isGenerated);
        }
        if (build != null && !build.generatesCode()) {
            next = 0;
            count = isRead ? count : 0;
            interleave(build, isRead);
        }
    }

    private void retrace(AddressSpace space, boolean isGenerated) {
        if (copy.layout() == 0) {
            unwinder.retrace(copy, space);
            return;
        }
        unwinder.clear();
        boolean afterCall = false;
        for (boolean goesOn = true; goesOn && next < count; next++) {
            int kind = copy.kindOf(next);
            afterCall |= kind == Abi.FRAME_RESUME;
            if (kind == Abi.FRAME_NATIVE) {
                goesOn = unwinder.retrace(space, copy.codeOf(next), copy.placeOf(next), afterCall);
                afterCall = true;
            } else if (isGenerated) {
                addGenerated(space);
            }
        }
    }

    /** Goes on from where the unwinder has stopped, through each run of generated frames and the native ones beyond. */
    private void crossRuns(AddressSpace space, boolean isRead) {
        while (unwinder.cut != null) {
            boolean hasArrived = unwinder.isAtGeneratedCode();
            while (next < count
                    && (copy.kindOf(next) != Abi.FRAME_BEGIN || copy.placeOf(next) < unwinder.stackPointer())) {
                next++;
            }
            String missing = isRead
                    ? "the " + language + " frames could not be found"
                    : "the " + language + " frames came before their runtime had been read";
            boolean hasRun = isRead && next < count;
            if (!hasRun || (hasArrived && !beginsHere() && copy.detailOf(next) != Abi.RUN_ANCHORED)) {
                unwinder.cut = hasArrived ? missing : unwinder.cut;
                return;
            }
            if (!hasArrived || !beginsHere()) {
                unwinder.add(gap(hasArrived ? missing : unwinder.cut), 0);
            }
            unwinder.cut = missing;
            for (; next < count && copy.kindOf(next) != Abi.FRAME_RESUME; next++) {
                addGenerated(space);
            }
            if (next == count) {
                return;
            }
            long place = copy.placeOf(next);
            unwinder.resume(copy, space, copy.codeOf(next), place, place + Integer.toUnsignedLong(copy.detailOf(next)));
        }
    }

    private boolean beginsHere() {
        long distance = copy.placeOf(next) - unwinder.stackPointer();
        return copy.detailOf(next) == Abi.RUN_ANCHORED
                ? distance <= ANCHOR_SLACK
                : distance == 0 && copy.codeOf(next) == unwinder.instructionPointer();
    }

    private void addGenerated(AddressSpace space) {
        if (copy.kindOf(next) == Abi.FRAME_BUILTIN) {
            unwinder.addWalked(space, copy.codeOf(next), copy.detailOf(next) != 0);
        } else {
            addWalked();
        }
    }

    private void addWalked() {
        switch (copy.kindOf(next)) {
            case Abi.FRAME_RUNTIME -> unwinder.add(table.at(copy.codeOf(next), copy.detailOf(next)), 0);
            case Abi.FRAME_GAP -> unwinder.add(gap(reason()), 0);
            case Abi.FRAME_GIVEN_UP -> unwinder.cut = reason();
            default -> {}
        }
    }

    private String reason() {
        return switch (copy.detailOf(next)) {
            case Abi.GAP_BETWEEN_FRAMES -> "the thread was between two " + language + " frames";
            case Abi.GAP_TOO_DEEP -> "the stack is deeper than can be walked";
            case Abi.GAP_IN_HEAP -> "the virtual thread's outer frames are in the heap";
            default -> "a " + language + " frame could not be read";
        };
    }

    /** Puts each run of an interpreter's frames ahead of the native frame that has been running it. */
    private void interleave(RuntimeBuild build, boolean isRead) {
        int natives = unwinder.count;
        CodePoint[] points = Arrays.copyOf(unwinder.points, natives);
        long[] places = Arrays.copyOf(unwinder.places, natives);
        String cut = unwinder.cut;
        unwinder.clear();
        boolean isMarked = isRead;
        for (int i = 0; i < natives; i++) {
            if (!isMarked && build.interprets(points[i].frames().getLast())) {
                unwinder.add(gap("the " + language + " frames came before their runtime had been read"), 0);
                isMarked = true;
            }
            // Only the next frame's stack pointer shows where this frame ends.
            long end = i + 1 < natives ? places[i + 1] : cut == null ? Long.MAX_VALUE : places[i];
            for (int entry; (entry = nextEntry()) < count; ) {
                long place = copy.placeOf(entry);
                if (place == 0 ? !build.interprets(points[i].frames().getLast()) : place < places[i] || place >= end) {
                    break;
                }
                addUpTo(entry + 1);
                if (place == 0) {
                    break;
                }
            }
            unwinder.add(points[i], places[i]);
        }
        addUnplaced(build, cut);
        unwinder.cut = cut;
    }

    /** The index of the frame that ends the next run of an interpreter's frames; {@code count} if none is left. */
    private int nextEntry() {
        int at = next;
        while (at < count && copy.kindOf(at) != Abi.FRAME_ENTRY) {
            at++;
        }
        return at;
    }

    private void addUpTo(int end) {
        for (; next < end; next++) {
            if (copy.kindOf(next) == Abi.FRAME_GIVEN_UP) {
                unwinder.add(gap(reason()), 0);
            } else {
                addWalked();
            }
        }
    }

    /**
     * Adds the interpreter's frames that no native frame has claimed. They go after a stack that was cut, and otherwise
     * ahead of the outermost frame of the evaluator, or of all frames if there is none.
     */
    private void addUnplaced(RuntimeBuild build, @Nullable String cut) {
        int placed = unwinder.count;
        addUpTo(count);
        if (unwinder.count == placed) {
            return;
        }
        int at = placed;
        while (cut == null
                && at > 0
                && !build.interprets(unwinder.points[at - 1].frames().getLast())) {
            at--;
        }
        if (cut != null) {
            unwinder.add(gap(cut), 0);
            unwinder.moveLast(1, placed);
        } else {
            unwinder.moveLast(unwinder.count - placed, Math.max(0, at - 1));
        }
    }

    private CodePoint gap(String reason) {
        if (gaps.size() >= MOST_GAPS) {
            gaps.clear();
        }
        return gaps.computeIfAbsent(
                reason, _ -> CodePoint.ofRuntime(List.of(new RuntimeCode.Call(Frame.gap(reason), false))));
    }
}
