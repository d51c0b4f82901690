package dev.dowse.event;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The calls that led to an event, innermost first. Events with the same stack may share one instance.
 *
 * @param cut why {@code frames} stops short of the thread's outermost frame, if it does
 */
public record Stack(List<Frame> frames, Optional<String> cut, List<Frame> kernelFrames) {
    public Stack {
        frames = List.copyOf(frames);
        kernelFrames = List.copyOf(kernelFrames);
    }

    /** The stack on one line: {@code read < load < main}. */
    @Override
    public String toString() {
        Stream<String> labels =
                Stream.concat(kernelFrames.stream(), frames.stream()).map(frame -> Printable.of(frame.label()));
        return Stream.concat(labels, cut.map(reason -> "<cut: " + reason + ">").stream())
                .collect(Collectors.joining(" < "));
    }
}
