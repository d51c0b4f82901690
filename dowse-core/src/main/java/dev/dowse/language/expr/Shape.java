package dev.dowse.language.expr;

import com.google.protobuf.ByteString;
import dev.dowse.event.stream.Label;
import java.util.List;

/** How to read a value from a record's items, which its numbers and texts take one each, in order. */
public sealed interface Shape {
    record Scalar(Type type) implements Shape {}

    record Text() implements Shape {}

    record Struct(List<Label> names, List<Shape> fields) implements Shape {}

    record Array(List<Shape> elements, boolean cut) implements Shape {}

    record Literal(ByteString bytes) implements Shape {}

    record Missing(String reason) implements Shape {}

    record Nothing() implements Shape {}

    /** A named value, whose items start at an index among those of its record. */
    record Field(Label name, Shape shape, int firstItem) {}
}
