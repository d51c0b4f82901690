package dev.dowse.decode.runtime;

import dev.dowse.event.Frame;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** A function of a runtime, or a place in its compiled code. */
@FunctionalInterface
public interface RuntimeCode {
    /**
     * A frame of a runtime.
     *
     * @param isInternal whether the runtime has made the function for itself, so that programmers do not know it
     */
    record Call(Frame frame, boolean isInternal) {
        /** {@code runtime} is as {@link Frame#runtime} has it. An empty file or a line below 1 is not known. */
        public static Call of(String runtime, String function, String file, int line, boolean isInternal) {
            return new Call(
                    new Frame(
                            0,
                            Optional.of(function),
                            Optional.of("[" + runtime + "]"),
                            0,
                            0,
                            Optional.of(file).filter(name -> !name.isEmpty()),
                            line > 0 ? OptionalInt.of(line) : OptionalInt.empty(),
                            false),
                    isInternal);
        }

        public Call inlined() {
            return new Call(
                    new Frame(0, frame.function(), frame.object(), 0, 0, frame.file(), frame.line(), true), isInternal);
        }
    }

    /** Stands for code whose name is not known. */
    RuntimeCode UNNAMED = _ -> List.of(new Call(Frame.gap("a function whose name could not be read"), false));

    /** The frames at a position that the walk has noted, innermost first. */
    List<Call> at(int position);
}
