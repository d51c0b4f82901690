package dev.dowse.output.ctf;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.EventType;
import dev.dowse.event.SourceLine;
import dev.dowse.event.stream.Label;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Events that have one subject and are laid out alike. A syscall has a class for each way that its values have come.
 */
record EventClass(int id, Subject subject, List<Form.Member> context, List<Form.Member> fields) {
    /**
     * Only spans and described events have a name, and only probes an object. Other readers get a name that the user
     * gave as it is.
     */
    record Subject(ClassKind kind, Label name, @Nullable Label object, Optional<SourceLine> line, boolean isNamed) {
        Subject(ClassKind kind, Label name, @Nullable Label object, Optional<SourceLine> line) {
            this(kind, name, object, line, false);
        }

        private static final Map<ClassKind, Subject> OF_KINDS = new EnumMap<>(ClassKind.class);
        private static final Map<EventType, Subject> OF_TYPES = new EnumMap<>(EventType.class);

        static {
            for (ClassKind kind : ClassKind.values()) {
                OF_KINDS.put(kind, new Subject(kind, new Label(""), null, Optional.empty()));
            }
            for (EventType type : EventType.values()) {
                OF_TYPES.put(
                        type,
                        new Subject(ClassKind.DESCRIBED, new Label(ClassLine.nameOf(type)), null, Optional.empty()));
            }
        }

        /** The subject of a kind, which is always the same object, as is the subject of a type. */
        static Subject of(ClassKind kind) {
            return requireNonNull(OF_KINDS.get(kind));
        }

        static Subject of(EventType type) {
            return requireNonNull(OF_TYPES.get(type));
        }
    }
}
