package dev.dowse.output;

import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.stream.FlamePaths;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Divides a stack as pprof and OTLP's profiles do: a function and those inlined into it are one location. */
public final class Locations {
    private Locations() {}

    /** The locations of a stack, innermost first. A stack that is cut ends with one that says why. */
    public static List<List<Frame>> of(Stack stack) {
        List<List<Frame>> locations = new ArrayList<>();
        for (List<Frame> frames : List.of(stack.kernelFrames(), stack.frames())) {
            for (int from = 0, to = 1; to <= frames.size(); to++) {
                if (to == frames.size() || !frames.get(to - 1).inlined()) {
                    locations.add(frames.subList(from, to));
                    from = to;
                }
            }
        }
        stack.cut().ifPresent(_ -> locations.add(named(FlamePaths.of(stack).getFirst())));
        return locations;
    }

    /** A location that is no function, such as the cause of a wait. */
    public static List<Frame> named(String name) {
        return List.of(
                new Frame(0, Optional.of(name), Optional.empty(), 0, 0, Optional.empty(), OptionalInt.empty(), false));
    }
}
