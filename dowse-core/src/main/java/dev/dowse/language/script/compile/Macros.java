package dev.dowse.language.script.compile;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.script.syntax.Construct;
import dev.dowse.language.script.syntax.Macro;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Expands the calls of macros, and the uses of their parameters. */
record Macros(Lowering lowering) {
    private static final int MOST_CALLS = 32;

    Optional<LexicalScope.Argument> argumentOf(Syntax syntax) {
        return syntax instanceof Syntax.Name(int _, String name)
                ? lowering.scope().find(name).map(LexicalScope.Argument.class::cast)
                : Optional.empty();
    }

    /** An expression as it was first typed, with the scope of its names, however many macros have passed it on. */
    LexicalScope.Argument origin(Syntax syntax) {
        return argumentOf(syntax)
                .map(argument -> lowering.in(argument.scope(), () -> origin(argument.syntax())))
                .orElseGet(() -> new LexicalScope.Argument(syntax, lowering.scope()));
    }

    /** Compiles an expression if it is a macro's call or parameter; otherwise gives nothing. */
    <T> Optional<T> expand(
            Syntax syntax, Function<Syntax, T> ofArgument, BiFunction<Construct.Block, LexicalScope, T> ofBody) {
        Optional<LexicalScope.Argument> argument = argumentOf(syntax);
        if (argument.isPresent()) {
            return argument.map(given -> lowering.in(given.scope(), () -> ofArgument.apply(given.syntax())));
        }
        return asCall(syntax).flatMap(call -> choose(call).map(macro -> call(call, macro, ofBody)));
    }

    boolean isMacro(Syntax syntax) {
        return asCall(syntax).flatMap(this::choose).isPresent();
    }

    /** A macro without parameters is also called by its bare name. */
    private static Optional<Syntax.Call> asCall(Syntax syntax) {
        return syntax instanceof Syntax.Name(int at, String name)
                ? Optional.of(new Syntax.Call(at, name, List.of()))
                : Optional.of(syntax).filter(Syntax.Call.class::isInstance).map(Syntax.Call.class::cast);
    }

    /** The library's own calls never reach a script's macro that has the same name. */
    private Optional<Macro> choose(Syntax.Call call) {
        List<Macro> own = call.at() >= Library.ORIGIN ? List.of() : lowering.findings.program.macros();
        return best(call, own).or(() -> best(call, Library.named(call.function())));
    }

    /** Of the macros that can take a call, the one with the most parameters for variables and maps. */
    private Optional<Macro> best(Syntax.Call call, List<Macro> candidates) {
        List<Syntax> arguments = call.arguments();
        return candidates.stream()
                .filter(macro -> macro.name().equals(call.function())
                        && macro.parameters().size() == arguments.size()
                        && IntStream.range(0, arguments.size())
                                .allMatch(i -> takes(macro.parameters().get(i), arguments.get(i))))
                .max(Comparator.comparingLong(macro -> macro.parameters().stream()
                        .filter(name -> name.matches("[$@].*"))
                        .count()));
    }

    private boolean takes(String parameter, Syntax argument) {
        Syntax given = origin(argument).syntax();
        return switch (parameter.charAt(0)) {
            case '$' -> given instanceof Construct.Variable;
            case '@' -> given instanceof Construct.MapItem item && item.keys().isEmpty();
            default -> true;
        };
    }

    /** How the macros of a name are called; empty if there is none. */
    Optional<String> formsOf(String name) {
        return Stream.concat(lowering.findings.program.macros().stream(), Library.named(name).stream())
                .filter(macro -> macro.name().equals(name))
                .map(macro -> name + "(" + String.join(", ", macro.parameters()) + ")")
                .reduce((first, second) -> first + " or " + second);
    }

    private <T> T call(Syntax.Call call, Macro macro, BiFunction<Construct.Block, LexicalScope, T> ofBody) {
        if (lowering.scope().calls == MOST_CALLS) {
            throw lowering.exhaust(
                    call.at(), "this macro calls itself without end; use a loop, or end it with 'if comptime'");
        }
        LexicalScope frame = lowering.scope().call(call.at());
        for (int i = 0; i < macro.parameters().size(); i++) {
            String parameter = macro.parameters().get(i);
            LexicalScope.Argument given = origin(call.arguments().get(i));
            frame.names.put(parameter, lowering.in(given.scope(), () -> switch (given.syntax()) {
                case Construct.Variable variable when parameter.startsWith("$") -> lowering.variables.visible(variable);
                case Construct.MapItem map
                when parameter.startsWith("@") -> new LexicalScope.MapName(lowering.maps.nameOf(map));
                default -> given;
            }));
        }
        try {
            return ofBody.apply(macro.body(), frame);
        } catch (ExpressionException e) {
            throw e.position() < Library.ORIGIN ? e : lowering.findings.moved(e, call.at());
        }
    }
}
