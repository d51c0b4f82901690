package dev.dowse.decode.protocol;

/** Says that a parser cannot go on with its connection. */
public final class ParseStop extends RuntimeException {
    private static final long serialVersionUID = 1;

    public enum Cause {
        /** The bytes break the protocol, or one of the parser's limits. */
        GARBAGE,
        /** The parser needs bytes that were not copied. */
        HOLE,
        /** The connection holds more than its share of memory. */
        NO_ROOM,
        /** A response has come to no known request. */
        SURPLUS,
        /** Another protocol follows. */
        UPGRADE,
        /** From now on the server sends without being asked. */
        STREAM
    }

    private final Cause why;

    public ParseStop(Cause why) {
        super(why.name(), null, false, false);
        this.why = why;
    }

    public Cause why() {
        return why;
    }

    static void require(boolean isValid) {
        if (!isValid) {
            throw new ParseStop(Cause.GARBAGE);
        }
    }
}
