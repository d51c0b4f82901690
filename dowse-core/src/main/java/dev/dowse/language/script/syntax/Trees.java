package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Goes through what has been parsed. */
public final class Trees {
    private Trees() {}

    /** An expression, and all that are in it. */
    public static Stream<Syntax> within(Syntax syntax) {
        List<Syntax> all = new ArrayList<>(List.of(syntax));
        for (int i = 0; i < all.size(); i++) {
            partsOf(all.get(i)).forEach(all::add);
        }
        return all.stream();
    }

    private static Stream<Syntax> partsOf(Syntax syntax) {
        return switch (syntax) {
            case Syntax.Unary unary -> Stream.of(unary.operand());
            case Syntax.Binary binary -> Stream.of(binary.left(), binary.right());
            case Syntax.Conditional choice -> Stream.of(choice.condition(), choice.then(), choice.otherwise());
            case Syntax.Member member -> Stream.of(member.owner());
            case Syntax.Index index -> Stream.of(index.array(), index.index());
            case Syntax.Call call -> call.arguments().stream();
            case Construct.MapItem item -> item.keys().stream();
            case Construct.Tuple tuple -> tuple.items().stream();
            case Construct.Increment increment -> Stream.of(increment.target());
            case Construct.Block block -> block.statements().stream().flatMap(Trees::partsOf);
            case Construct.Branch branch ->
                Stream.concat(Stream.of(branch.condition(), branch.then()), branch.otherwise().stream());
            case Construct.Fallback fallback -> Stream.of(fallback.value(), fallback.otherwise());
            case Construct.Conversion conversion -> Stream.of(conversion.operand());
            default -> Stream.empty();
        };
    }

    /** The expressions that a statement is made of. */
    public static Stream<Syntax> partsOf(Statement statement) {
        return switch (statement) {
            case Statement.Assignment assignment -> Stream.of(assignment.target(), assignment.value());
            case Statement.Declaration declaration -> declaration.value().stream();
            case Statement.Evaluation evaluation -> Stream.of(evaluation.expression());
            case Statement.While loop -> Stream.of(loop.condition(), loop.body());
            case Statement.Unroll loop -> Stream.of(loop.count(), loop.body());
            case Statement.OverRange loop -> Stream.of(loop.start(), loop.end(), loop.body());
            case Statement.OverMap loop -> Stream.of(loop.map(), loop.body());
            case Statement.Return _, Statement.Skip _ -> Stream.empty();
        };
    }
}
