package dev.dowse.language.expr;

/** A mistake in an expression, and where in its text it is. */
public final class ExpressionException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int position;

    public ExpressionException(int position, String message) {
        super(message);
        this.position = position;
    }

    public int position() {
        return position;
    }
}
