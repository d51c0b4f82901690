package dev.dowse.request;

import java.io.Serializable;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A request that is wrong, or names something that does not exist. Nothing has been started. */
public final class RequestException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The expression that is at fault, and the index of the character where the fault is. */
    public record Excerpt(String text, int position) implements Serializable {}

    private final @Nullable Excerpt excerpt;

    public RequestException(String message) {
        super(message);
        this.excerpt = null;
    }

    public RequestException(String message, String expression, int position) {
        super(message);
        this.excerpt = new Excerpt(expression, position);
    }

    public RequestException(String message, Throwable cause) {
        super(message, cause);
        this.excerpt = null;
    }

    public Optional<Excerpt> excerpt() {
        return Optional.ofNullable(excerpt);
    }
}
