package dev.dowse.script.run;

import dev.dowse.abi.Abi;
import dev.dowse.capture.ScriptState;
import dev.dowse.script.model.Listing;
import dev.dowse.script.model.ScriptMap;
import java.util.ArrayList;
import java.util.List;

/** What to say, at the end, of all that a script's actions could not do. */
final class Mishaps {
    private Mishaps() {}

    static List<String> of(ScriptState state, Listing listing) {
        List<String> messages = new ArrayList<>();
        for (ScriptMap map : listing.maps()) {
            add(
                    messages,
                    state.overflows(map.index()),
                    "update",
                    "lost, since " + map.name() + " was full; raise --map-keys, or delete what is done with");
        }
        add(messages, state.mishaps(Abi.MISHAP_BUSY), "update", "lost, since the kernel found a map busy; probe less");
        add(
                messages,
                state.mishaps(Abi.MISHAP_READ),
                "read",
                "not possible, as behind a null pointer, and gave 0 or an empty string");
        add(messages, state.mishaps(Abi.MISHAP_DIVISION), "division", "by zero, and gave 0");
        add(
                messages,
                state.mishaps(Abi.MISHAP_CUT),
                "string or buffer",
                "cut short; --string-limit raises the limit of str() and buf() from " + listing.textLimit());
        add(
                messages,
                state.mishaps(Abi.MISHAP_ABANDONED),
                "hit",
                "given up at an unavailable value, such as retval after a tail call to another file; --returns trampoline follows those");
        return messages;
    }

    private static void add(List<String> messages, long count, String thing, String fate) {
        if (count > 0) {
            messages.add(
                    count + " " + (count == 1 ? thing + " was " : thing.replace(" or", "s or") + "s were ") + fate);
        }
    }
}
