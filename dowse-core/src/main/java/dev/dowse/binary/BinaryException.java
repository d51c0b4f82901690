package dev.dowse.binary;

/** A file that cannot be read as a program or library. The message names it and says why. */
public final class BinaryException extends RuntimeException {
    private static final long serialVersionUID = 1;

    BinaryException(String message) {
        super(message);
    }
}
