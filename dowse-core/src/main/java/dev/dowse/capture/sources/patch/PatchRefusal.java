package dev.dowse.capture.sources.patch;

/** A process could not be patched, and runs as it did. The message says why, and breakpoints may still serve. */
public final class PatchRefusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    PatchRefusal(String message, Throwable cause) {
        super(message, cause);
    }
}
