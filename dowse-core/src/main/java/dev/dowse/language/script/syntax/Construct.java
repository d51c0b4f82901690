package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.Syntax;
import java.util.List;
import java.util.Optional;

/** The expressions that only scripts have. */
public sealed interface Construct extends Syntax.OfScript {
    /** A variable; the name includes the "$". */
    record Variable(int at, String name) implements Construct {}

    /** A positional parameter such as {@code $1}; the number 0 stands for {@code $#}. */
    record Parameter(int at, int number) implements Construct {}

    /** A map, or an entry of it; the name includes the "@". */
    record MapItem(int at, String name, List<Syntax> keys) implements Construct {}

    /** A tuple or, if its items have names, a record. */
    record Tuple(int at, List<Syntax> items, List<String> names) implements Construct {}

    /** {@code ++} or {@code --}. */
    record Increment(int at, Syntax target, int amount, boolean isPrefix) implements Construct {}

    /** Statements in braces. With {@code hasValue}, the last is an expression that no semicolon follows. */
    record Block(int at, List<Statement> statements, boolean hasValue) implements Construct {}

    /** An {@code if}. With {@code isComptime}, only the branch that is taken has to be valid. */
    record Branch(int at, Syntax condition, Syntax then, Optional<Syntax> otherwise, boolean isComptime)
            implements Construct {}

    /** {@code value ?: otherwise}. */
    record Fallback(int at, Syntax value, Syntax otherwise) implements Construct {}

    record Conversion(int at, TypeName type, Syntax operand) implements Construct {}

    /** A type as an argument, as in {@code sizeof(struct file)}. */
    record TypeArgument(int at, TypeName type) implements Construct {}
}
