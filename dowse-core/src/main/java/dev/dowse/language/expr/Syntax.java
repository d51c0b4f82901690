package dev.dowse.language.expr;

import com.google.protobuf.ByteString;
import java.util.List;

/** An expression as it was typed. {@code at} is the place in its text that a message about it should point to. */
public sealed interface Syntax {
    int at();

    /** Throws {@link ExpressionException} if the text is not an expression. */
    static Syntax parse(String text) {
        return new Parser(Lexer.tokens(text)).whole();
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
    sealed interface OfScript extends Syntax {}

    /** A script's variable; the name includes the "$". */
    record Variable(int at, String name) implements OfScript {}

    /** A positional parameter such as {@code $1}; the number 0 stands for {@code $#}. */
    record Parameter(int at, int number) implements OfScript {}

    /** A script's map, or an entry of it; the name includes the "@". */
    record MapItem(int at, String name, List<Syntax> keys) implements OfScript {}

    record Tuple(int at, List<Syntax> items) implements OfScript {}

    /** {@code ++} or {@code --}. */
    record Increment(int at, Syntax target, int amount, boolean isPrefix) implements OfScript {}
}
