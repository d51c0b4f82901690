package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.RuntimeBuild;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Puts an interpreter's frames, which are a list apart from the machine's stack, among the native frames. */
final class InterpretedRuns {
    private final Unwinder unwinder;
    private final WalkedFrames walked;

    InterpretedRuns(Unwinder unwinder, WalkedFrames walked) {
        this.unwinder = unwinder;
        this.walked = walked;
    }

    /**
     * Puts each run ahead of the unwinder's native frame that has been running it. Unless the runs were walked by the
     * right layout, they are marked as missing.
     */
    void interleave(RuntimeBuild build, boolean isRead) {
        int natives = unwinder.count;
        CodePoint[] points = Arrays.copyOf(unwinder.points, natives);
        long[] places = Arrays.copyOf(unwinder.places, natives);
        String cut = unwinder.cut;
        unwinder.clear();
        if (!isRead) {
            walked.skipAll();
        }
        boolean isMarked = isRead;
        for (int i = 0; i < natives; i++) {
            if (!isMarked && evaluates(build, points[i])) {
                unwinder.add(walked.gap(walked.whyMissing(false)), 0);
                isMarked = true;
            }
            // Only the next frame's stack pointer shows where this frame ends.
            long end = i + 1 < natives ? places[i + 1] : cut == null ? Long.MAX_VALUE : places[i];
            for (long place; (place = walked.placeOfNext(Abi.FRAME_ENTRY)) >= 0; ) {
                if (place == 0 ? !evaluates(build, points[i]) : place < places[i] || place >= end) {
                    break;
                }
                addRun();
                if (place == 0) {
                    break;
                }
            }
            unwinder.add(points[i], places[i]);
        }
        addUnplaced(build, cut);
        unwinder.cut = cut;
    }

    private static boolean evaluates(RuntimeBuild build, CodePoint point) {
        return build.interprets(point.frames().getLast());
    }

    /** Adds the frames up to the one at which the evaluator was entered. */
    private void addRun() {
        for (boolean goesOn = true; goesOn && walked.hasNext(); walked.skip()) {
            goesOn = walked.kind() != Abi.FRAME_ENTRY;
            if (walked.kind() == Abi.FRAME_GIVEN_UP) {
                unwinder.add(walked.gap(walked.reason()), 0);
            } else {
                walked.addTo(unwinder);
            }
        }
    }

    /**
     * Adds the interpreter's frames that no native frame has claimed. They go after a stack that was cut, and otherwise
     * ahead of the outermost frame of the evaluator, or of all frames if there is none.
     */
    private void addUnplaced(RuntimeBuild build, @Nullable String cut) {
        int placed = unwinder.count;
        while (walked.hasNext()) {
            addRun();
        }
        if (unwinder.count == placed) {
            return;
        }
        if (cut != null) {
            unwinder.add(walked.gap(cut), 0);
            unwinder.moveLast(1, placed);
            return;
        }
        int at = placed;
        while (at > 0 && !evaluates(build, unwinder.points[at - 1])) {
            at--;
        }
        unwinder.moveLast(unwinder.count - placed, Math.max(0, at - 1));
    }
}
