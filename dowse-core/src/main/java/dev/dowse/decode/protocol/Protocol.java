package dev.dowse.decode.protocol;

import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The parsers, in the order in which a connection's bytes are tried on them. */
public enum Protocol {
    HTTP2(Http2::recognise, Http2::new),
    HTTP(Http1::recognise, Http1::new),
    REDIS(Redis::recognise, Redis::new),
    POSTGRES(Postgres::recognise, Postgres::new),
    MYSQL(Mysql::recognise, Mysql::new),
    DNS(Dns::recognise, Dns::new);

    /** No protocol needs more of a request's first bytes to be recognised. */
    public static final int ENOUGH = 48;

    /** Whether some bytes are the start of a request. */
    public enum Verdict {
        YES,
        NO,
        TOO_FEW;

        /** The verdict of a pattern that a request starts with. */
        static Verdict of(Pattern start, String bytes) {
            Matcher matcher = start.matcher(bytes);
            return matcher.lookingAt() ? YES : matcher.hitEnd() && bytes.length() < ENOUGH ? TOO_FEW : NO;
        }
    }

    @SuppressWarnings("ImmutableEnumChecker") // Both functions are static methods.
    private final Function<String, Verdict> recogniser;

    @SuppressWarnings("ImmutableEnumChecker")
    private final Function<Exchanges, ProtocolParser> maker;

    private final String label = name().toLowerCase(Locale.ROOT).replace("2", "");

    Protocol(Function<String, Verdict> recogniser, Function<Exchanges, ProtocolParser> maker) {
        this.recogniser = recogniser;
        this.maker = maker;
    }

    /** The name that events have. */
    public String label() {
        return label;
    }

    /** Judges up to {@link #ENOUGH} bytes, given with a character for each. */
    public Verdict recognise(String bytes) {
        return recogniser.apply(bytes);
    }

    public ProtocolParser parser(Exchanges exchanges) {
        return maker.apply(exchanges);
    }

    /** Whether responses say which request they answer. Otherwise they come in the requests' order. */
    public boolean namesRequests() {
        return this == HTTP2 || this == DNS;
    }
}
