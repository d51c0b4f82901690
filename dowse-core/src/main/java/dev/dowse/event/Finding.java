package dev.dowse.event;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * One line of a {@linkplain Event.Report report}, under the names that JSON gives.
 *
 * @param origin present if the line is of one thread
 * @param stacks the stacks beside that of the origin
 */
public record Finding(String kind, Optional<Origin> origin, Value.Struct fields, SequencedMap<String, Stack> stacks) {
    public Finding {
        stacks = Collections.unmodifiableSequencedMap(new LinkedHashMap<>(stacks));
    }

    static Finding of(String kind, Fields fields) {
        return new Finding(kind, Optional.empty(), fields.struct(), new LinkedHashMap<>());
    }

    Finding with(String name, Stack stack) {
        SequencedMap<String, Stack> more = new LinkedHashMap<>(stacks);
        more.put(name, stack);
        return new Finding(kind, origin, fields, more);
    }

    Finding by(Origin thread) {
        return new Finding(kind, Optional.of(thread), fields, stacks);
    }
}
