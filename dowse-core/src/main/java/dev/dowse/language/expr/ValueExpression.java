package dev.dowse.language.expr;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.dowse.event.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.IntPredicate;

/**
 * An expression over an event's decoded values, which is computed in user space. It has names, fields, elements,
 * C's operators on signed integers, and comparisons of texts.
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

    private static final Map<String, BiPredicate<String, String>> TESTS =
            Map.of("startswith", String::startsWith, "strcontains", String::contains);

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

    /** Whether the expression is true. One that lacks a value is not. */
    public boolean holds(Function<String, Optional<Value>> values) {
        return truthOf(of(values)).orElse(false);
    }

    /** Whether the expression is false, whatever the values may be that are missing. */
    public boolean isRuledOut(Function<String, Optional<Value>> values) {
        return !truthOf(of(values)).orElse(true);
    }

    private static Optional<Boolean> truthOf(Optional<Value> value) {
        return value.map(known -> known instanceof Value.Truth(boolean holds)
                ? holds
                : known.asLong().orElse(1) != 0);
    }

    /** One operand that has the deciding truth settles an {@code &&} or an {@code ||}, even if the other is missing. */
    private static Optional<Value> connect(boolean deciding, Optional<Boolean> a, Optional<Boolean> b) {
        return a.equals(Optional.of(deciding)) || b.equals(Optional.of(deciding))
                ? Optional.of(new Value.Truth(deciding))
                : a.flatMap(_ -> b).map(Value.Truth::new);
    }

    private Part compile(Syntax syntax) {
        switch (syntax) {
            case Syntax.Numeral(int _, long number) -> {
                return _ -> Optional.of(new Value.Signed(number));
            }
            case Syntax.Text(int _, ByteString bytes) -> {
                Optional<Value> text = Optional.of(new Value.Text(bytes.toStringUtf8()));
                return _ -> text;
            }
            case Syntax.Unary(int _, String operator, Syntax operand)
            when operator.equals("!") -> {
                Part inner = compile(operand);
                return values -> truthOf(inner.apply(values)).map(holds -> new Value.Truth(!holds));
            }
            case Syntax.Binary(int _, String operator, Syntax left, Syntax right)
            when operator.equals("&&") || operator.equals("||") -> {
                Part one = compile(left);
                Part other = compile(right);
                return values ->
                        connect(operator.equals("||"), truthOf(one.apply(values)), truthOf(other.apply(values)));
            }
            case Syntax.Call(int _, String function, List<Syntax> arguments)
            when TESTS.containsKey(function) && arguments.size() == 2 -> {
                BiPredicate<String, String> test = requireNonNull(TESTS.get(function));
                Part one = compile(arguments.getFirst());
                Part other = compile(arguments.getLast());
                return values -> one.apply(values)
                        .flatMap(a -> other.apply(values).map(b -> new Value.Truth(test.test(textOf(a), textOf(b)))));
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
                return values ->
                        one.apply(values).flatMap(a -> other.apply(values).flatMap(b -> combine(operator, a, b)));
            }
            default ->
                throw new ExpressionException(
                        syntax.at(),
                        "this cannot be computed from a decoded event; use its values, their fields, arithmetic, comparisons, startswith and strcontains");
        }
    }

    private static String textOf(Value value) {
        return value.asText().orElseGet(value::toString);
    }

    private static Optional<Value> combine(String name, Value one, Value other) {
        if ((name.equals("==") || name.equals("!=")) && (one instanceof Value.Text || other instanceof Value.Text)) {
            return Optional.of(new Value.Truth(textOf(one).equals(textOf(other)) == name.equals("==")));
        }
        OptionalLong a = one.asLong();
        OptionalLong b = other.asLong();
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
