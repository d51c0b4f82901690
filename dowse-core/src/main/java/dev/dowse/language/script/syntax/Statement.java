package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.Syntax;
import java.util.Optional;

/** One step of a clause's actions. */
public sealed interface Statement {
    int at();

    /** An assignment; {@code operator} is that of {@code +=} and the like, or empty. */
    record Assignment(int at, Syntax target, String operator, Syntax value) implements Statement {}

    /** A {@code let}. */
    record Declaration(int at, Construct.Variable variable, Optional<TypeName> type, Optional<Syntax> value)
            implements Statement {}

    record Evaluation(int at, Syntax expression) implements Statement {}

    record Return(int at) implements Statement {}

    /** A {@code break} or a {@code continue}. */
    record Skip(int at, boolean endsLoop) implements Statement {}

    sealed interface Loop extends Statement {
        Construct.Block body();
    }

    record While(int at, Syntax condition, Construct.Block body) implements Loop {}

    record Unroll(int at, Syntax count, Construct.Block body) implements Loop {}

    record OverRange(int at, Construct.Variable variable, Syntax start, Syntax end, Construct.Block body)
            implements Loop {}

    record OverMap(int at, Construct.Variable variable, Syntax map, Construct.Block body) implements Loop {}
}
