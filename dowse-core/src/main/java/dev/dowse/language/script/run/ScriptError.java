package dev.dowse.language.script.run;

import dev.dowse.abi.Abi;
import dev.dowse.capture.sources.ScriptState;
import dev.dowse.language.script.model.Listing;
import dev.dowse.wording.Setting;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Something that a script's actions could not do, and how often.
 *
 * @param thing what is counted
 * @param map the map that it concerns
 */
record ScriptError(Cause cause, long count, String thing, Optional<String> map, String fate) {
    /** The causes of errors. JSON has their names in lower case. */
    enum Cause {
        MAP_FULL,
        MAP_BUSY,
        UNREADABLE,
        DIVIDED_BY_ZERO,
        CUT,
        UNAVAILABLE
    }

    private static final String SPOILT = "; no map or condition has had the result";

    private ScriptError(Cause cause, long count, String thing, String fate) {
        this(cause, count, thing, Optional.empty(), fate);
    }

    /** The errors that have happened. */
    static List<ScriptError> all(ScriptState state, Listing listing) {
        Stream<ScriptError> overflows = listing.maps().stream()
                .map(map -> new ScriptError(
                        Cause.MAP_FULL,
                        state.overflows(map.index()),
                        "update",
                        Optional.of(map.name()),
                        "lost, since " + map.name() + " was full; raise " + Setting.MAP_KEYS
                                + ", or delete what is done with"));
        Stream<ScriptError> others = Stream.of(
                new ScriptError(
                        Cause.MAP_BUSY,
                        state.errors(Abi.SCRIPT_ERROR_BUSY),
                        "update",
                        "lost, since the kernel found a map busy; probe less"),
                new ScriptError(
                        Cause.UNREADABLE,
                        state.errors(Abi.SCRIPT_ERROR_READ),
                        "read",
                        "not possible, as behind a null pointer" + SPOILT),
                new ScriptError(
                        Cause.UNAVAILABLE,
                        state.errors(Abi.SCRIPT_ERROR_WAITING),
                        "hit",
                        "left waiting for a syscall to bring a string into memory"),
                new ScriptError(
                        Cause.DIVIDED_BY_ZERO, state.errors(Abi.SCRIPT_ERROR_DIVISION), "division", "by zero" + SPOILT),
                new ScriptError(
                        Cause.CUT,
                        state.errors(Abi.SCRIPT_ERROR_CUT),
                        "string or buffer",
                        "cut short; " + Setting.SCRIPT_STRING_LIMIT + " raises the limit of str() and buf() from "
                                + listing.textLimit()),
                new ScriptError(
                        Cause.UNAVAILABLE,
                        state.errors(Abi.SCRIPT_ERROR_ABANDONED),
                        "hit",
                        "given up at an unavailable value, such as retval after a tail call to another file; "
                                + Setting.TRAMPOLINE + " follows those"));
        return Stream.concat(overflows, others).filter(error -> error.count > 0).toList();
    }

    /** The count with what is counted, such as {@code 3 updates}. */
    String things() {
        return count + " " + (count == 1 ? thing : thing.replace(" or", "s or") + "s");
    }

    String message() {
        return things() + (count == 1 ? " was " : " were ") + fate;
    }
}
