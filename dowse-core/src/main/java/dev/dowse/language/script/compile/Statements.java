package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.syntax.Clause;
import dev.dowse.language.script.syntax.Statement;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Lowers a probe hit's predicate and actions to one term. */
final class Statements {
    private final ProbeHit hit;
    private final SymbolTable findings;
    private final Expressions expressions;
    private final Procedures procedures;
    private final Consumer<ExpressionException> mistakes;

    /** A statement with a mistake is left out, so that the others still show their maps' types. */
    Statements(ProbeHit hit, SymbolTable findings, Consumer<ExpressionException> mistakes) {
        this.hit = hit;
        this.findings = findings;
        this.mistakes = mistakes;

        this.expressions = new Expressions(hit, findings);
        this.procedures = new Procedures(expressions);
    }

    Term whole() {
        Clause clause = hit.clause();
        Term predicate = clause.predicate()
                .map(syntax -> checked(
                        syntax.at(),
                        () -> Steps.step(Abi.STEP_REQUIRE, 0, Failures.predicate(expressions.condition(syntax)))))
                .orElse(Steps.NOTHING);
        Term body = block(clause.body());
        Term actions = Steps.inTurn(expressions.variables.clearing(), body);
        // Stacks are costly, so only what passes the predicate takes them.
        return stacksOf(predicate) == 0
                ? Steps.inTurn(predicate, withStacks(actions))
                : withStacks(Steps.inTurn(predicate, actions));
    }

    private static int stacksOf(Term term) {
        return (term.contains(new Term.Input(Abi.INPUT_USER_STACK)::equals) ? Abi.WANTS_USER_STACK : 0)
                | (term.contains(new Term.Input(Abi.INPUT_KERNEL_STACK)::equals) ? Abi.WANTS_KERNEL_STACK : 0);
    }

    private static Term withStacks(Term term) {
        int stacks = stacksOf(term);
        return stacks == 0
                ? term
                : Steps.inTurn(Steps.step(Abi.STEP_WANT_STACKS, stacks), Steps.step(Abi.STEP_END, 0), term);
    }

    private Term checked(int at, Supplier<Term> part) {
        try {
            Term term = expressions.layout.briefly(part);
            requireAvailable(at, term);
            if (!hit.isTrue().test(term)) {
                throw unavailable(at, "changed by an instruction that the kernel cannot probe");
            }
            return term;

        } catch (ExpressionException e) {
            mistakes.accept(e);
        }
        return Term.of(0);
    }

    private void requireAvailable(int at, Term term) {
        if (term instanceof Term.Missing || term instanceof Term.Arrived) {
            throw unavailable(
                    at, term instanceof Term.Missing(String reason) ? reason : "only the function's entry has it");
        }
        term.parts().forEach(part -> requireAvailable(at, part));
    }

    private ExpressionException unavailable(int at, String reason) {
        return new ExpressionException(
                at,
                "a value here is unavailable in " + hit.probe() + " (" + reason + "); use another, or another probe");
    }

    private Term block(List<Statement> statements) {
        return Steps.inTurn(IntStream.range(0, statements.size())
                .mapToObj(i -> statement(statements.get(i), statements.subList(i + 1, statements.size())))
                .toList());
    }

    private Term statement(Statement statement, List<Statement> following) {
        return switch (statement) {
            case Statement.Branch(int _, Syntax condition, List<Statement> then, List<Statement> otherwise) ->
                Failures.branch(
                        checked(condition.at(), () -> expressions.condition(condition)),
                        expressions.variables.inBranch(() -> block(then)),
                        expressions.variables.inBranch(() -> block(otherwise)));
            case Statement.Return _ -> Steps.step(Abi.STEP_END, 0);
            case Statement.Assignment assignment ->
                checked(assignment.at(), () -> Failures.contained(assign(assignment)));
            case Statement.Evaluation(int at, Syntax expression) ->
                checked(at, () -> Failures.contained(evaluate(expression, following)));
        };
    }

    private Term evaluate(Syntax syntax, List<Statement> following) {
        return switch (syntax) {
            case Syntax.Call call -> procedures.call(call, following).orElseGet(() -> dropped(syntax));
            case Syntax.Increment(int at, Syntax target, int amount, boolean _) ->
                assign(new Statement.Assignment(at, target, "+", new Syntax.Numeral(at, amount)));
            case Syntax.Conditional(int _, Syntax condition, Syntax then, Syntax otherwise) ->
                Failures.branch(
                        expressions.condition(condition), evaluate(then, following), evaluate(otherwise, following));
            default -> dropped(syntax);
        };
    }

    private Term dropped(Syntax syntax) {
        CompiledValue value = expressions.value(syntax);
        return ScratchLayout.store(
                value,
                value.kind(),
                expressions.layout.reserve(syntax.at(), value.kind().size()));
    }

    private Term assign(Statement.Assignment assignment) {
        String operator = assignment.operator();
        Syntax value = operator.isEmpty()
                ? assignment.value()
                : new Syntax.Binary(assignment.at(), operator, assignment.target(), assignment.value());
        if (assignment.target() instanceof Syntax.Variable variable) {
            return expressions.variables.assign(variable, apart(value, expressions.value(value)));
        }
        if (!(assignment.target() instanceof Syntax.MapItem item)) {
            throw new ExpressionException(
                    assignment.at(), "only a $variable or a @map can be assigned to; to compare, write ==");
        }
        findings.assigned.add(item.name());
        if (operator.equals("+") || operator.equals("-")) {
            CompiledValue.Whole amount = expressions.whole(assignment.value()).widened();
            Term number = operator.equals("+") ? amount.number() : Term.of(0).apply(Operator.SUBTRACT, amount.number());
            return expressions.maps.add(
                    item,
                    amount.type().signed() ? CompiledValue.Whole.signed(number) : CompiledValue.Whole.unsigned(number));
        }
        return value instanceof Syntax.Call call && MapAccess.aggregates(call.function())
                ? expressions.maps.aggregate(item, call)
                : expressions.maps.assign(item, expressions.value(value));
    }

    /**
     * Copies a string or compound value aside: it is written piece by piece, and so must not be read from the variable
     * that it is written to.
     */
    private CompiledValue apart(Syntax syntax, CompiledValue value) {
        return value instanceof CompiledValue.Whole || syntax instanceof Syntax.Text
                ? value
                : expressions.layout.settled(syntax.at(), value);
    }
}
