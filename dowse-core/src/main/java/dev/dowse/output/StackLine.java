package dev.dowse.output;

import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A frame as a viewer lists it: a function, and its place such as {@code ae.c:428, redis-server}. */
public record StackLine(String function, String place) {

    /** The lines of a stack, innermost first. If the stack was cut, the last line says why. */
    public static List<StackLine> of(Stack stack) {
        return Stream.concat(
                        Stream.concat(stack.kernelFrames().stream(), stack.frames().stream())
                                .map(StackLine::of),
                        stack.cut().map(reason -> new StackLine("<cut: " + reason + ">", "")).stream())
                .toList();
    }

    private static StackLine of(Frame frame) {
        return new StackLine(
                frame.label(),
                Stream.of(
                                frame.source(),
                                frame.inlined()
                                        ? Optional.of("inlined")
                                        : frame.function().flatMap(_ -> frame.module()))
                        .flatMap(Optional::stream)
                        .collect(Collectors.joining(", ")));
    }
}
