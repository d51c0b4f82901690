package dev.dowse.stage.profile;

import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import java.util.IdentityHashMap;
import java.util.regex.Pattern;

/** Tells the stacks that pass through a function, or a source file, in whose name a pattern is found. */
final class Focus {
    private static final int MOST_FRAMES_REMEMBERED = 1 << 15;

    private final Pattern pattern;
    private final IdentityHashMap<Frame, Boolean> known = new IdentityHashMap<>();

    Focus(Pattern pattern) {
        this.pattern = pattern;
    }

    boolean takes(Stack stack) {
        if (known.size() > MOST_FRAMES_REMEMBERED) {
            known.clear();
        }
        return stack.frames().stream().anyMatch(this::takes)
                || stack.kernelFrames().stream().anyMatch(this::takes);
    }

    /** A function without a name goes by its start, as the profile shows it. */
    private boolean takes(Frame frame) {
        return known.computeIfAbsent(
                frame,
                _ -> isFoundIn(frame.generalised().label())
                        || frame.file().filter(this::isFoundIn).isPresent());
    }

    private boolean isFoundIn(String name) {
        return pattern.matcher(name).find();
    }
}
