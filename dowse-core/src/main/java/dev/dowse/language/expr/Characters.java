package dev.dowse.language.expr;

import com.google.protobuf.ByteString;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A text or a buffer. */
public sealed interface Characters extends Meaning {
    Term UNBOUNDED = Term.of(Long.MAX_VALUE);

    record Literal(ByteString bytes) implements Characters {}

    record ThreadName() implements Characters {}

    record InMemory(Term address, Term length, Form form) implements Characters {}

    enum Form {
        /** A text that ends at a NUL, or else at its length. */
        TERMINATED,
        COUNTED,
        BUFFER
    }

    default List<Term> parts() {
        return this instanceof InMemory text ? List.of(text.address(), text.length()) : List.of();
    }

    /** The characters that a value holds, if its type is a kind of string. */
    static Optional<Characters> in(Operand operand) {
        return switch (operand.type()) {
            case Type.Pointer pointer
            when pointer.role() == Type.Pointer.Role.TEXT ->
                Optional.of(new InMemory(operand.value(), UNBOUNDED, Form.TERMINATED));
            case Type.Array array
            when array.element().isCharacter() ->
                Optional.of(new InMemory(
                        operand.storage().address(),
                        array.count() > 0 ? Term.of(array.count()) : UNBOUNDED,
                        Form.TERMINATED));
            case Type.Struct struct -> counted(operand, struct);
            default -> Optional.empty();
        };
    }

    /** The characters of the counted strings of Go, Rust and libstdc++. */
    private static Optional<Characters> counted(Operand text, Type.Struct struct) {
        boolean isRust = struct.name().equals("&str") || struct.name().equals("&mut str");
        boolean isGo = struct.members().stream().map(Type.Member::name).toList().equals(List.of("str", "len"))
                && struct.members().getFirst().type().name().equals("*uint8");
        Optional<Operand> start = isRust || isGo
                ? text.member(isGo ? "str" : "data_ptr")
                : text.member("_M_dataplus")
                        .flatMap(data -> data.member("_M_p"))
                        .or(() -> text.member("_M_str"))
                        .filter(data -> data.type() instanceof Type.Pointer pointer
                                && pointer.role() == Type.Pointer.Role.TEXT);
        Optional<Operand> length = Stream.of("len", "length", "_M_string_length", "_M_len")
                .flatMap(name -> text.member(name).stream())
                .findFirst();
        return start.filter(data -> data.type().isScalar())
                .flatMap(data -> length.filter(n -> n.type().isScalar())
                        .map(n -> new InMemory(data.value(), n.value(), Form.COUNTED)));
    }
}
