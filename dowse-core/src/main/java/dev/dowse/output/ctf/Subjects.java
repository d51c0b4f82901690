package dev.dowse.output.ctf;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The subjects that a piece has had events of, each with the shapes that those came in. */
final class Subjects {
    /**
     * @param exit for an entry, the classes of its exit
     * @param next the classes of another subject with the same name
     */
    record Classes(
            EventClass.Subject subject,
            ClassShape root,
            @Nullable Classes exit,
            @Nullable Classes next) {}

    private final Map<String, Classes> ofSpans = new HashMap<>();
    private final IdentityHashMap<EventClass.Subject, Classes> ofOthers = new IdentityHashMap<>();

    Classes of(EventClass.Subject subject) {
        return ofOthers.computeIfAbsent(subject, _ -> new Classes(subject, new ClassShape(), null, null));
    }

    Classes of(ClassKind kind, SpanView span) {
        Classes named = ofSpans.get(span.name().text());
        for (Classes classes = named; classes != null; classes = classes.next()) {
            if (classes.subject().kind() == kind && isAt(classes.subject(), span)) {
                return classes;
            }
        }
        Classes added = make(kind, span, named);
        ofSpans.put(span.name().text(), added);
        return added;
    }

    private static boolean isAt(EventClass.Subject subject, SpanView span) {
        Label object = subject.object();
        return object == null
                || (object.text().equals(requireNonNull(span.object()).text())
                        && subject.line().equals(span.line()));
    }

    private static Classes make(ClassKind kind, SpanView span, @Nullable Classes next) {
        ClassKind exit = kind.exit();
        return new Classes(
                new EventClass.Subject(kind, span.name(), span.object(), span.line(), span.isNamed()),
                new ClassShape(),
                exit == null ? null : make(exit, span, null),
                next);
    }
}
