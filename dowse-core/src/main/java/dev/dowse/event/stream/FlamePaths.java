package dev.dowse.event.stream;

import dev.dowse.event.Activity;
import dev.dowse.event.FlameGraph;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import java.util.ArrayList;
import java.util.List;

/** The names that a flame graph piles up for a stack, from the bottom. dowse's own are in brackets. */
public final class FlamePaths {
    /** Flame graphs know the kernel's frames by this ending. */
    static final String KERNEL = "_[k]";

    private FlamePaths() {}

    public static List<String> of(Stack stack) {
        List<String> names = new ArrayList<>();
        stack.cut()
                .ifPresent(
                        reason -> names.add(stack.frames().isEmpty() ? "[" + reason + "]" : "[cut: " + reason + "]"));
        stack.frames().reversed().forEach(frame -> names.add(frame.label()));
        stack.kernelFrames().reversed().forEach(frame -> names.add(frame.label() + KERNEL));
        return names;
    }

    public static List<String> of(FlameGraph.Tower tower) {
        List<String> names = of(tower.stack());
        names.addAll(tower.top());
        return names;
    }

    /**
     * The path of a profile's row. A wait has its state and cause on top. Above those comes its waker's stack, if it
     * has one, upside down.
     */
    public static List<String> of(ThreadProfile.Row row) {
        List<String> names = of(row.stack());
        if (row.activity() == Activity.RUNNABLE) {
            names.add("[runnable]");
        } else if (row.activity().isBlocked()) {
            names.add("[" + row.activity().label()
                    + row.cause().label().map(cause -> ": " + cause).orElse("") + "]");
            row.cause()
                    .waker()
                    .ifPresent(waker -> waker.stack().ifPresent(stack -> {
                        names.add("[woken by " + (waker.isInterrupt() ? waker.label() : waker.comm()) + "]");
                        names.addAll(of(stack).reversed());
                    }));
        }
        return names;
    }
}
