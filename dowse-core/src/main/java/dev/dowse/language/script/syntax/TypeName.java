package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.Syntax;
import java.util.List;
import java.util.Optional;

/** A type as it was typed. */
public sealed interface TypeName {
    /** A type's name, such as {@code unsigned int} or {@code struct file}. */
    record Named(int at, String name) implements TypeName {}

    record Pointer(TypeName target) implements TypeName {}

    record Array(TypeName element, Optional<Syntax> count) implements TypeName {}

    /** {@code typeof(value)}. */
    record Of(Syntax value) implements TypeName {}

    /** A structure or a union with its fields. */
    record Struct(int at, String name, boolean isUnion, List<Field> fields, Attributes attributes)
            implements TypeName {}

    /** A field, whose name is empty if it has none. Only a bit field has {@code bits}. */
    record Field(String name, TypeName type, Optional<Syntax> bits, Attributes attributes) {}

    /** The attributes that change a layout. */
    record Attributes(boolean isPacked, Optional<Syntax> alignment) {
        static final Attributes NONE = new Attributes(false, Optional.empty());
    }

    record Enumeration(int at, String name, List<Enumerator> enumerators) implements TypeName {}

    record Enumerator(String name, Optional<Syntax> value) {}
}
