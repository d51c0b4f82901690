package dev.dowse.ctf;

import dev.dowse.event.SourceLine;
import dev.dowse.stream.Label;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Events that have one subject and are laid out alike. A syscall has a class for each way that its values have come. */
record EventClass(int id, Subject subject, List<Form.Member> context, List<Form.Member> fields) {
    /** Only spans have a name, and only those of probes an object. */
    record Subject(Kind kind, Label name, @Nullable Label object, Optional<SourceLine> line) {
        static Subject of(Kind kind) {
            return new Subject(kind, new Label(""), null, Optional.empty());
        }
    }
}
