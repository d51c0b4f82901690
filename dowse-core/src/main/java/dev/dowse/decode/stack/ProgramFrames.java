package dev.dowse.decode.stack;

import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.event.Frame;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Leaves a runtime's own frames out of a stack that has frames of the program that it runs. */
final class ProgramFrames {
    private ProgramFrames() {}

    /**
     * The frames of some points, innermost first. One frame stands for the innermost of those that are left out, if what
     * the runtime does there has a name. {@code path} is that of the runtime's file.
     */
    static List<Frame> of(List<CodePoint> points, RuntimeBuild build, String path) {
        boolean runsProgram = points.stream()
                .flatMap(point -> point.calls().stream())
                .anyMatch(call -> !call.isInternal() && call.frame().runtime().isPresent());
        List<Frame> frames = new ArrayList<>();
        boolean looksForWork = true;
        for (CodePoint point : points) {
            if (!runsProgram || (point.calls().isEmpty() && !isOwn(point, build, path)) || isFirstFrame(point)) {
                frames.addAll(point.frames());
            } else if (!point.calls().isEmpty()) {
                looksForWork = false;
                point.calls().stream()
                        .filter(call -> !call.isInternal())
                        .map(RuntimeCode.Call::frame)
                        .forEach(frames::add);
            } else if (looksForWork) {
                Optional<String> work = point.frames().stream()
                        .flatMap(frame -> frame.function().flatMap(build::workIn).stream())
                        .findFirst();
                work.map(Frame::ofRuntimeWork).ifPresent(frames::add);
                looksForWork = work.isEmpty();
            }
        }
        return frames;
    }

    /** The program's entry point stays, since it shows that the stack is whole. */
    private static boolean isFirstFrame(CodePoint point) {
        return point.calls().isEmpty() && point.step == null && point.cut == null;
    }

    /** With {@code -X perf}, Python calls each function through a trampoline that has the function's name. */
    private static boolean isOwn(CodePoint point, RuntimeBuild build, String path) {
        Frame frame = point.frames().getLast();
        return point.isCompiled()
                ? frame.label().startsWith(CodePoints.PYTHON_TRAMPOLINE)
                : frame.object().equals(Optional.of(path)) && build.owns(frame);
    }
}
