package dev.dowse.output.ctf;

import dev.dowse.event.stream.Label;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** What an event's context can hold beside its thread, by these names in lower case. Any other is a field of
 * {@code --context}. */
enum Extra {
    /** The event's time is this long before its timestamp. */
    EARLY_NS,
    STACK,
    INSIDE,
    TITLE,
    GOROUTINE,
    UNFINISHED,
    /** For how long an unfinished span was seen to be open. */
    OPEN_NS,
    /** The span began before its entry's time. */
    UNTIMED,
    /** The span came before, as pending. */
    CONTINUED,
    OVERHEAD_NS,
    DEPTH,
    FIBER,
    /** The name of the span's {@link SpanView#part}, in lower case. */
    PART,
    /** A field that is none of the others. This name is never written. */
    UNKNOWN;

    private static final Map<String, Extra> BY_NAME =
            Arrays.stream(values()).collect(Collectors.toMap(extra -> extra.field, extra -> extra));

    final String field = name().toLowerCase(Locale.ROOT);

    static Extra named(Label name) {
        return BY_NAME.getOrDefault(name.text(), UNKNOWN);
    }
}
