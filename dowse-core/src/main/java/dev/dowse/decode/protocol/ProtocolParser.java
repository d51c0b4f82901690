package dev.dowse.decode.protocol;

/** Reads one connection in one protocol, from the first byte of a request on. It throws {@link ParseStop} to give up. */
public interface ProtocolParser {
    /** Takes all of the input. */
    void fromClient(Input input);

    /** Takes all of the input. */
    void fromServer(Input input);

    /** The server will send no more. */
    default void serverEnded() {}

    /** About how many bytes the parser holds, beside its open requests. */
    int footprint();
}
