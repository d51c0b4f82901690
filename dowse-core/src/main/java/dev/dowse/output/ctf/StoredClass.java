package dev.dowse.output.ctf;

import java.util.Arrays;

/** An event class, ready for reading. */
final class StoredClass {
    final EventClass.Subject subject;
    final Form.Member[] context;
    final Extra[] extras;
    final boolean hasContext;
    final Form.Member[] fields;

    StoredClass(EventClass type) {
        subject = type.subject();
        context = type.context().toArray(Form.Member[]::new);
        extras = type.context().stream()
                .map(member -> Extra.named(member.name()))
                .toArray(Extra[]::new);
        hasContext = Arrays.asList(extras).contains(Extra.UNKNOWN);
        fields = type.fields().toArray(Form.Member[]::new);
    }
}
