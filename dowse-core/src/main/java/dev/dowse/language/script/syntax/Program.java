package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A script that has been parsed.
 *
 * @param types what it defines, by names such as {@code struct point}
 * @param enumerations the enumeration of each enumerator that it defines
 * @param maps the maps that it declares
 * @param mistakes what was passed over, in the order of the text
 */
public record Program(
        List<Clause> clauses,
        List<Macro> macros,
        Map<String, TypeName> types,
        Map<String, TypeName.Enumeration> enumerations,
        Map<String, MapDeclaration> maps,
        Config config,
        List<ExpressionException> mistakes) {
    /** What {@code let @name = hash(keys);} says. With {@code evicts}, a new key takes the place of an old one. */
    public record MapDeclaration(int keys, boolean evicts) {}

    public Program withConfig(Config other) {
        return new Program(clauses, macros, types, enumerations, maps, other, mistakes);
    }

    Program withMistake(ExpressionException only) {
        return new Program(clauses, macros, types, enumerations, maps, config, List.of(only));
    }

    /** Gives this program, or throws its first mistake with its place in {@code text}. */
    public Program orRefusal(ScriptText text) {
        if (!mistakes.isEmpty()) {
            throw text.refusal(mistakes.getFirst());
        }
        return this;
    }

    public Stream<AttachPoint> points() {
        return clauses.stream().flatMap(clause -> clause.points().stream());
    }

    /** Every expression of the clauses and the macros, with all their parts. */
    public Stream<Syntax> expressions() {
        return Stream.concat(
                        clauses.stream()
                                .flatMap(
                                        clause -> Stream.concat(clause.predicate().stream(), Stream.of(clause.body()))),
                        macros.stream().map(Macro::body))
                .flatMap(Trees::within);
    }

    public Stream<Syntax.Call> callsOf(String function) {
        return expressions()
                .filter(syntax ->
                        syntax instanceof Syntax.Call call && call.function().equals(function))
                .map(Syntax.Call.class::cast);
    }
}
