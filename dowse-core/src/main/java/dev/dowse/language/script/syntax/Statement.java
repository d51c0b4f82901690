package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.Syntax;
import java.util.List;

/** One step of a clause's actions. */
public sealed interface Statement {
    int at();

    /** An assignment; {@code operator} is that of {@code +=} and the like, or empty. */
    record Assignment(int at, Syntax target, String operator, Syntax value) implements Statement {}

    record Branch(int at, Syntax condition, List<Statement> then, List<Statement> otherwise) implements Statement {}

    record Return(int at) implements Statement {}

    record Evaluation(int at, Syntax expression) implements Statement {}
}
