package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.syntax.Clause;
import dev.dowse.language.script.syntax.Construct;
import dev.dowse.language.script.syntax.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Lowers a probe hit's predicate and actions to one term. */
final class Statements {
    private final Lowering lowering;
    private final Consumer<ExpressionException> mistakes;

    Statements(Lowering lowering, Consumer<ExpressionException> mistakes) {
        this.lowering = lowering;
        this.mistakes = mistakes;
    }

    Term whole() {
        Clause clause = lowering.hit.clause();
        Term opening = lowering.variables.open(clause.body().at(), lowering.scope());
        Term predicate = clause.predicate()
                .map(syntax -> checked(
                        syntax.at(),
                        () -> Steps.step(
                                Abi.STEP_REQUIRE, 0, Failures.predicate(lowering.expressions.condition(syntax)))))
                .orElse(Steps.NOTHING);
        Term actions = Steps.inTurn(opening, inTurn(clause.body().statements()));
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

    /** Compiles a statement with its effects, in room that is free again afterwards. */
    private Term checked(int at, Supplier<Term> part) {
        try {
            Term term = lowering.layout.briefly(() -> lowering.part(at, () -> lowering.effects.statement(part)));
            requireAvailable(at, term);
            if (!lowering.hit.isTrue().test(term)) {
                throw unavailable(at, "changed by an instruction that the kernel cannot probe");
            }
            return term;
        } catch (ExpressionException e) {
            return leftOut(at, e, Steps.NOTHING);
        }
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
                "a value here is unavailable in " + lowering.hit.probe() + " (" + reason
                        + "); use another, or another probe");
    }

    /** Compiles statements in the present scope. */
    Term inTurn(List<Statement> statements) {
        List<Term> terms = new ArrayList<>();
        for (int i = 0; i < statements.size(); i++) {
            Statement statement = statements.get(i);
            List<Statement> following = statements.subList(i + 1, statements.size());
            terms.add(checked(statement.at(), () -> statement(statement, following)));
        }
        return Steps.inTurn(terms);
    }

    /** Compiles a block's statements in a new scope. */
    Term block(Construct.Block block, LexicalScope scope) {
        return lowering.in(
                scope,
                () -> lowering.layout.briefly(
                        () -> Steps.inTurn(lowering.variables.open(block.at(), scope), inTurn(block.statements()))));
    }

    /** Compiles a block for its value. Its statements become effects. */
    CompiledValue valueOf(Construct.Block block, LexicalScope scope) {
        List<Statement> all = block.statements();
        if (!block.hasValue()) {
            throw new ExpressionException(
                    block.at(), "this gives no value; end the block with an expression that has no ';' after it");
        }
        return lowering.in(
                scope,
                () -> lowering.layout.lastingly(() -> {
                    lowering.effects.add(lowering.variables.open(block.at(), scope));
                    lowering.effects.add(inTurn(all.subList(0, all.size() - 1)));
                    return lowering.expressions.find(((Statement.Evaluation) all.getLast()).expression());
                }));
    }

    private Term statement(Statement statement, List<Statement> following) {
        return switch (statement) {
            case Statement.Return _ -> Steps.step(Abi.STEP_END, 0);
            case Statement.Skip skip -> new Loops(lowering).skip(skip);
            case Statement.Loop loop -> new Loops(lowering).loop(loop);
            case Statement.Assignment assignment -> Failures.contained(assign(assignment));
            case Statement.Declaration let ->
                Failures.contained(lowering.variables.declare(
                        let.variable(),
                        let.type().map(type -> lowering.types.kindOf(let.at(), type)),
                        let.value().map(syntax -> () -> lowering.expressions.value(syntax))));
            case Statement.Evaluation(int _, Syntax expression) -> evaluate(expression, following);
        };
    }

    /** Compiles an expression for what it does. */
    private Term evaluate(Syntax syntax, List<Statement> following) {
        return lowering.part(syntax.at(), () -> switch (syntax) {
            case Construct.Block block -> block(block, lowering.scope().block(block.at()));
            case Construct.Branch branch -> branch(branch);
            case Syntax.Conditional(int at, Syntax condition, Syntax then, Syntax otherwise) ->
                branch(new Construct.Branch(at, condition, then, Optional.of(otherwise), false));
            case Construct.Increment(int at, Syntax target, int amount, boolean _) ->
                Failures.contained(assign(new Statement.Assignment(at, target, "+", new Syntax.Numeral(at, amount))));
            default ->
                lowering.macros
                        .expand(syntax, argument -> evaluate(argument, List.of()), this::block)
                        .or(() -> syntax instanceof Syntax.Call call
                                ? new Procedures(lowering).call(call, following).map(Failures::contained)
                                : Optional.empty())
                        .orElseGet(() -> dropped(syntax));
        });
    }

    /**
     * Compiles the condition of some statements. Those are compiled even if it has a mistake, since they may give the
     * type to a map that it reads.
     */
    Term guard(int at, Supplier<Term> condition) {
        try {
            return condition.get();
        } catch (ExpressionException e) {
            return leftOut(at, e, Failures.ANY);
        }
    }

    private Term leftOut(int at, ExpressionException mistake, Term substitute) {
        // A mistake in the library's macros is one of the call's.
        if (at >= Library.ORIGIN || lowering.isExhausted()) {
            throw mistake;
        }
        mistakes.accept(mistake);
        return substitute;
    }

    private Term branch(Construct.Branch branch) {
        Term condition = branch.isComptime()
                ? lowering.expressions.conditionOf(branch)
                : guard(branch.condition().at(), () -> lowering.expressions.conditionOf(branch));
        BiFunction<Optional<Syntax>, Boolean, Term> arm = (syntax, holds) -> syntax.filter(
                        _ -> !branch.isComptime() || condition.equals(Term.of(0)) != holds)
                .map(own -> lowering.under(condition, holds, () -> checked(own.at(), () -> evaluate(own, List.of()))))
                .orElse(Steps.NOTHING);
        return Failures.branch(
                condition, arm.apply(Optional.of(branch.then()), true), arm.apply(branch.otherwise(), false));
    }

    /** A value that nothing uses is still computed, so that a failure of it is counted. */
    private Term dropped(Syntax syntax) {
        CompiledValue value = lowering.expressions.value(syntax);
        return Failures.contained(ScratchValues.store(
                value,
                value.kind(),
                lowering.layout.reserve(syntax.at(), value.kind().size())));
    }

    private Term assign(Statement.Assignment assignment) {
        String operator = assignment.operator();
        Syntax value = operator.isEmpty()
                ? assignment.value()
                : new Syntax.Binary(assignment.at(), operator, assignment.target(), assignment.value());
        if (assignment.target() instanceof Construct.Variable variable) {
            return lowering.variables.assign(variable, () -> lowering.expressions.value(value));
        }
        if (!(assignment.target() instanceof Construct.MapItem item)) {
            throw new ExpressionException(
                    assignment.at(), "only a $variable or a @map can be assigned to; to compare, write ==");
        }
        return lowering.maps.assigning(item, () -> {
            if (operator.equals("+") || operator.equals("-")) {
                return lowering.maps.add(item, assignment.value(), operator.equals("-"));
            }
            return assignTo(item, lowering.scope(), value);
        });
    }

    /** An aggregation may be a macro's argument, whose names are not those of the map's keys. */
    private Term assignTo(Construct.MapItem item, LexicalScope ofItem, Syntax value) {
        if (lowering.macros.argumentOf(value).orElse(null)
                instanceof LexicalScope.Argument(Syntax given, LexicalScope scope)) {
            return lowering.in(scope, () -> assignTo(item, ofItem, given));
        }
        MapAccess.Target target = lowering.in(ofItem, () -> lowering.maps.target(item));
        return value instanceof Syntax.Call call && Aggregates.has(call.function()) && !lowering.macros.isMacro(call)
                ? new Aggregates(lowering).assign(target, call)
                : lowering.maps.assign(target, value);
    }
}
