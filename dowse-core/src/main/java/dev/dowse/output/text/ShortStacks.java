package dev.dowse.output.text;

import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.profile.Provenance;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Lays out as many of a stack's functions as fit on a few lines, from the program's own frame outwards. */
final class ShortStacks {
    private static final int WIDTH = 92;
    private static final String MORE = "...";

    private ShortStacks() {}

    /** At most {@code lines} lines with the callers of the frame whose index is {@code own}. */
    static List<String> callers(Stack stack, int own, int lines) {
        Deque<String> names = names(stack, own);
        if (stack.frames().isEmpty()) {
            return layOut("", names, lines);
        }
        names.pop();
        return layOut("< ", names, lines);
    }

    /** A stack's own frame with its line, as in {@code transfer, bank.c:6}; empty if it has no frames. */
    static Optional<String> ownPlace(Stack stack, String between) {
        return Provenance.ownFrameIn(stack.frames())
                .map(stack.frames()::get)
                .map(own -> FunctionName.of(own).name()
                        + own.file()
                                .map(file -> between
                                        + FunctionName.lastPart(file)
                                        + (own.line().isPresent()
                                                ? ":" + own.line().getAsInt()
                                                : ""))
                                .orElse(""));
    }

    /** Writes the callers of a stack's own frame on a few lines, or with {@code whole} all its frames. */
    static void writeCallers(Stack stack, boolean whole, int indent, TextBuffer out, StackLines stacks) {
        if (whole) {
            stacks.write(stack, out);
        } else if (!stack.frames().isEmpty()) {
            callers(stack, Provenance.ownFrameIn(stack.frames()).orElse(0), 2)
                    .forEach(line -> out.ascii("\n" + " ".repeat(indent))
                            .style(TextBuffer.Style.FAINT)
                            .text(line)
                            .plain());
        }
    }

    static List<String> waker(Stack stack) {
        return layOut(
                "woken from ",
                names(stack, Provenance.ownFrameIn(stack.frames()).orElse(0)),
                1);
    }

    /** The functions to show; the kernel's, if there are no others. */
    private static Deque<String> names(Stack stack, int own) {
        List<Frame> frames = stack.frames().subList(own, stack.frames().size());
        Deque<String> names = new ArrayDeque<>();
        if (frames.isEmpty()) {
            stack.kernelFrames().forEach(frame -> names.add(frame.label()));
        } else {
            (stack.cut().isEmpty() ? withoutStartUp(frames) : frames)
                    .forEach(frame -> names.add(FunctionName.of(frame).name()));
        }
        stack.cut().ifPresent(reason -> names.add("<cut: " + reason + ">"));
        return names;
    }

    /**
     * Leaves out the frames that lead from a thread's start to the program, which say nothing. A standard library's
     * function that has called the program stays, since it tells a timer from a request.
     */
    private static List<Frame> withoutStartUp(List<Frame> frames) {
        boolean hasRuntime = frames.getFirst().runtime().isPresent();
        boolean isOfProgram = Provenance.of(frames.getFirst()).isOwn();
        Predicate<Frame> isForeign = frame -> !Provenance.isGap(frame)
                && (hasRuntime ? frame.runtime().isEmpty() : Provenance.of(frame) == Provenance.SYSTEM);
        Predicate<Frame> isStartUp =
                isForeign.or(frame -> isOfProgram && Provenance.of(frame) == Provenance.STANDARD_LIBRARY);
        int end = frames.size();
        // In a stripped program, _start has no name to tell it by.
        if (end > 2 && frames.get(end - 2).label().startsWith("__libc_start_main")) {
            end--;
        }
        while (end > 1 && isStartUp.test(frames.get(end - 1))) {
            end--;
        }
        return frames.subList(0, end < frames.size() && !isForeign.test(frames.get(end)) ? end + 1 : end);
    }

    private static List<String> layOut(String prefix, Deque<String> names, int most) {
        List<String> lines = new ArrayList<>();
        while (lines.size() < most && !names.isEmpty()) {
            StringBuilder text = new StringBuilder(lines.isEmpty() ? prefix : "< ").append(names.pop());
            while (!names.isEmpty() && text.length() + names.getFirst().length() + " <  < ...".length() <= WIDTH) {
                text.append(" < ").append(names.pop());
            }
            if (text.length() > WIDTH) {
                text.setLength(WIDTH - MORE.length());
                text.append(MORE);
            } else if (lines.size() == most - 1 && !names.isEmpty()) {
                text.append(" < " + MORE);
            }
            lines.add(text.toString());
        }
        return lines;
    }
}
