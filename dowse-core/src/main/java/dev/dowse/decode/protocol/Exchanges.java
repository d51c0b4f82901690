package dev.dowse.decode.protocol;

/** Whom a parser tells of its connection's requests. */
public interface Exchanges {
    /** Whether query strings, headers, literals and values are wanted. Otherwise a parser keeps none of them. */
    boolean wantsPayloads();

    /** A request is known well enough to be named. */
    void begin(Exchange exchange);

    /** The bytes that the parser has just been given hold the last of a response. */
    void finish(Exchange exchange);

    /** A request will get no response, or no more of it. */
    void abandon(Exchange exchange, String reason);
}
