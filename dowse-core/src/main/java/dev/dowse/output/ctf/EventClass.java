package dev.dowse.output.ctf;

import dev.dowse.event.SourceLine;
import dev.dowse.event.stream.Label;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Events that have one subject and are laid out alike. A syscall has a class for each way that its values have come. */
record EventClass(int id, Subject subject, List<Form.Member> context, List<Form.Member> fields) {
    /** Only spans have a name, and only those of probes an object. Other readers get a name that the user gave as it is. */
    record Subject(ClassKind kind, Label name, @Nullable Label object, Optional<SourceLine> line, boolean isNamed) {
        Subject(ClassKind kind, Label name, @Nullable Label object, Optional<SourceLine> line) {
            this(kind, name, object, line, false);
        }

        static Subject of(ClassKind kind) {
            return new Subject(kind, new Label(""), null, Optional.empty());
        }
    }
}
