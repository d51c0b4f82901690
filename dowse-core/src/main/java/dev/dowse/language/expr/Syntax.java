package dev.dowse.language.expr;

import com.google.protobuf.ByteString;
import java.util.List;

/** An expression as it was typed. {@code at} is the place in its text that a message about it should point to. */
public sealed interface Syntax {
    int at();

    /** Throws {@link ExpressionException} if the text is not an expression. */
    static Syntax parse(String text) {
        return new Parser(new Tokens(text)).whole();
    }

    record Numeral(int at, long value) implements Syntax {}

    record Text(int at, ByteString bytes) implements Syntax {}

    record Name(int at, String name) implements Syntax {}

    /** A register, or a built-in value even where a variable has its name. */
    record Builtin(int at, String name) implements Syntax {}

    record Unary(int at, String operator, Syntax operand) implements Syntax {}

    record Binary(int at, String operator, Syntax left, Syntax right) implements Syntax {}

    record Conditional(int at, Syntax condition, Syntax then, Syntax otherwise) implements Syntax {}

    record Member(int at, Syntax owner, String name) implements Syntax {}

    record Index(int at, Syntax array, Syntax index) implements Syntax {}

    record Cast(int at, String type, int stars, Syntax operand) implements Syntax {}

    record Call(int at, String function, List<Syntax> arguments) implements Syntax {}

    /** A form that only scripts have. */
    non-sealed interface OfScript extends Syntax {}
}
