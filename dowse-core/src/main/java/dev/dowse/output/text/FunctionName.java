package dev.dowse.output.text;

import dev.dowse.event.Frame;
import java.util.Optional;

/**
 * What the frames of one function have in common, whatever their lines and addresses.
 *
 * @param place the source file of a runtime's function, and the object of a native one that has a name
 */
record FunctionName(String name, String place) {
    private static final String JIT = "[jit]";

    static FunctionName of(Frame frame) {
        // Nothing says where a function starts in compiled code that has no names.
        if (frame.function().isEmpty() && frame.object().equals(Optional.of(JIT))) {
            return new FunctionName(JIT, "");
        }
        Optional<String> place =
                frame.runtime().isPresent() ? frame.file() : frame.function().flatMap(_ -> frame.object());
        return new FunctionName(frame.label(), place.orElse(""));
    }

    static String lastPart(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }
}
