package dev.dowse.language.expr;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.IntPredicate;

/**
 * An expression over an event's decoded values, which is computed in user space. It has names, fields, elements, and
 * C's operators on signed integers.
 */
public final class ValueExpression {
    private static final Map<String, Operator> OPERATORS = Map.of(
            "+", Operator.ADD,
            "-", Operator.SUBTRACT,
            "*", Operator.MULTIPLY,
            "/", Operator.DIVIDE_SIGNED,
            "%", Operator.REMAINDER_SIGNED,
            "&", Operator.AND,
            "|", Operator.OR,
            "^", Operator.XOR,
            "<<", Operator.SHIFT_LEFT,
            ">>", Operator.SHIFT_RIGHT_SIGNED);

    private static final Map<String, IntPredicate> ORDERS = Map.of(
            "==", order -> order == 0,
            "!=", order -> order != 0,
            "<", order -> order < 0,
            "<=", order -> order <= 0,
            ">", order -> order > 0,
            ">=", order -> order >= 0);

    /** Gives a value from those of the names; empty if one that it needs is missing, or of the wrong kind. */
    private interface Part extends Function<Function<String, Optional<Value>>, Optional<Value>> {}

    private final List<Syntax.Name> names = new ArrayList<>();
    private final Part whole;

    private ValueExpression(Syntax syntax) {
        whole = compile(syntax);
    }

    /** Throws {@link ExpressionException} if the text is no such expression. */
    public static ValueExpression parse(String text) {
        return new ValueExpression(Syntax.parse(text));
    }

    public List<Syntax.Name> names() {
        return names;
    }

    public Optional<Value> of(Function<String, Optional<Value>> values) {
        return whole.apply(values);
    }

    private Part compile(Syntax syntax) {
        switch (syntax) {
            case Syntax.Numeral(int _, long number) -> {
                return _ -> Optional.of(new Value.Signed(number));
            }
            case Syntax.Name name -> {
                names.add(name);
                return values -> values.apply(name.name());
            }
            case Syntax.Member(int _, Syntax owner, String field) -> {
                Part outer = compile(owner);
                return values -> outer.apply(values)
                        .flatMap(value -> value instanceof Value.Struct struct
                                ? Optional.ofNullable(struct.fields().get(field))
                                : Optional.empty());
            }
            case Syntax.Index(int _, Syntax array, Syntax.Numeral(int _, long index)) -> {
                Part outer = compile(array);
                return values -> outer.apply(values)
                        .flatMap(value -> value instanceof Value.Array all
                                ? all.elements().stream()
                                        .skip(Math.max(0, index))
                                        .findFirst()
                                : Optional.empty());
            }
            case Syntax.Binary(int _, String operator, Syntax left, Syntax right)
            when OPERATORS.containsKey(operator) || ORDERS.containsKey(operator) -> {
                Part one = compile(left);
                Part other = compile(right);
                return values -> one.apply(values)
                        .flatMap(a -> other.apply(values).flatMap(b -> combine(operator, a.asLong(), b.asLong())));
            }
            default ->
                throw new ExpressionException(
                        syntax.at(),
                        "this cannot be computed from a decoded event; use its values, their fields, and arithmetic");
        }
    }

    private static Optional<Value> combine(String name, OptionalLong a, OptionalLong b) {
        Operator operator = OPERATORS.get(name);
        if (a.isEmpty() || b.isEmpty() || (operator != null && operator.divides() && b.getAsLong() == 0)) {
            return Optional.empty();
        }
        return Optional.of(
                operator != null
                        ? new Value.Signed(operator.on(a.getAsLong(), b.getAsLong()))
                        : new Value.Truth(
                                requireNonNull(ORDERS.get(name)).test(Long.compare(a.getAsLong(), b.getAsLong()))));
    }
}
