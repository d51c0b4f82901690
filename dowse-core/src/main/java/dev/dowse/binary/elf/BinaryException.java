package dev.dowse.binary.elf;

/** A file that cannot be read as a program or library. The message names it and says why. */
public final class BinaryException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean isTooLarge;

    BinaryException(String message) {
        this(message, false);
    }

    private BinaryException(String message, boolean isTooLarge) {
        super(message);
        this.isTooLarge = isTooLarge;
    }

    static BinaryException tooLarge(String file, String why) {
        return new BinaryException("cannot read " + file + ": " + why, true);
    }

    /** Whether one of dowse's own limits is the cause. */
    public boolean isTooLarge() {
        return isTooLarge;
    }
}
