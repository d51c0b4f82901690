package dev.dowse.language.expr;

/** C's binary operators, on numbers that have been widened to 64 bits. */
public final class Arithmetic {
    private Arithmetic() {}

    /** An operand's type once widened to 64 bits. Only a type that already takes all 64 stays unsigned. */
    static Type widened(Operand operand) {
        Type type = operand.type();
        if (type.signed() || type.size() < Long.BYTES) {
            return CTypes.LONG;
        }
        return operand.isUntyped() ? CTypes.UNTYPED : CTypes.UNSIGNED_LONG;
    }

    static Type common(Operand left, Operand right) {
        return widened(left).signed() ? widened(right) : widened(left);
    }

    /**
     * Applies an operator in a filter. A register whose type is not known may hold an int or a long, and as an unsigned
     * number is never negative. Where a filter asks for its sign, it is taken as an int unless its upper half says
     * otherwise.
     */
    static Operand inFilter(Syntax.Binary binary, Operand left, Operand right) {
        String operator = binary.operator();
        String mirrored = operator.startsWith("<") ? operator.replace('<', '>') : operator.replace('>', '<');
        return apply(
                binary,
                asksForSign(left, operator, right) ? withSign(left) : left,
                asksForSign(right, mirrored, left) ? withSign(right) : right);
    }

    /**
     * Whether a comparison tests the sign of an untyped register. {@code > 0} does so only for a result: on an argument
     * it more often tests a size than rules out an error.
     */
    private static boolean asksForSign(Operand subject, String operator, Operand other) {
        if (!subject.isUntyped() || !other.type().signed() || !(other.value() instanceof Term.Constant(long number))) {
            return false;
        }
        return switch (operator) {
            case "<", ">=" -> number <= 0;
            case ">", "<=" -> number < 0 || (number == 0 && subject.value() instanceof Term.Result);
            case "==", "!=" -> number < 0;
            default -> false;
        };
    }

    private static Operand withSign(Operand register) {
        Term whole = register.value();
        return Operand.of(
                CTypes.LONG,
                Term.choice(
                        whole.apply(Operator.SHIFT_RIGHT, Integer.SIZE), whole, whole.extended(Integer.SIZE, true)));
    }

    public static Operand apply(Syntax.Binary binary, Operand left, Operand right) {
        Type type = common(left, right);
        Term a = left.value();
        Term b = right.value();
        Operator less = type.signed() ? Operator.LESS_SIGNED : Operator.LESS;
        boolean divides = binary.operator().equals("/") || binary.operator().equals("%");
        if (divides && b.equals(Term.of(0))) {
            throw new ExpressionException(binary.at(), "this divides by zero; use another divisor");
        }
        return switch (binary.operator()) {
            case "==" -> truth(a.apply(Operator.EQUAL, b));
            case "!=" -> truth(a.apply(Operator.EQUAL, b).not());
            case "<" -> truth(a.apply(less, b));
            case ">" -> truth(b.apply(less, a));
            case "<=" -> truth(b.apply(less, a).not());
            case ">=" -> truth(a.apply(less, b).not());
            case "+" ->
                right.type() instanceof Type.Pointer ? sum(right, Operator.ADD, left) : sum(left, Operator.ADD, right);
            case "-" -> sum(left, Operator.SUBTRACT, right);
            case "*" -> Operand.of(type, a.apply(Operator.MULTIPLY, b));
            case "/" -> Operand.of(type, a.apply(type.signed() ? Operator.DIVIDE_SIGNED : Operator.DIVIDE, b));
            case "%" -> Operand.of(type, a.apply(type.signed() ? Operator.REMAINDER_SIGNED : Operator.REMAINDER, b));
            case "&" -> Operand.of(type, a.apply(Operator.AND, b));
            case "|" -> Operand.of(type, a.apply(Operator.OR, b));
            case "^" -> Operand.of(type, a.apply(Operator.XOR, b));
            case "<<" -> Operand.of(widened(left), a.apply(Operator.SHIFT_LEFT, b));
            case ">>" ->
                Operand.of(
                        widened(left),
                        a.apply(widened(left).signed() ? Operator.SHIFT_RIGHT_SIGNED : Operator.SHIFT_RIGHT, b));
            default -> throw new IllegalArgumentException("there is no operator " + binary.operator());
        };
    }

    private static Operand truth(Term term) {
        return Operand.of(CTypes.BOOL, term);
    }

    private static Operand sum(Operand left, Operator operator, Operand right) {
        if (!(left.type() instanceof Type.Pointer pointer)) {
            return Operand.of(common(left, right), left.value().apply(operator, right.value()));
        }
        Type target = pointer.target().get();
        if (target.size() == 0 && !(target instanceof Type.Nothing)) {
            return Operand.missing("the size of what it points to is not known");
        }
        long step = Math.max(1, target.size());
        return right.type() instanceof Type.Pointer
                ? Operand.of(
                        CTypes.LONG, left.value().apply(operator, right.value()).apply(Operator.DIVIDE_SIGNED, step))
                : Operand.of(pointer, left.value().apply(operator, right.value().apply(Operator.MULTIPLY, step)));
    }
}
