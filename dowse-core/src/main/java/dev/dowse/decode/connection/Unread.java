package dev.dowse.decode.connection;

import dev.dowse.event.Event;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** Counts and names the connections that cannot be read, so that a trace of them never looks like a quiet server. */
final class Unread {
    private static final int MOST_NAMED = 3;

    enum Reason {
        TLS,
        UNPROBED_TLS,
        IO_URING,
        HTTP2_MIDWAY,
        GARBAGE,
        HOLE,
        TOO_MUCH,
        STREAM,
        UNKNOWN;

        String text() {
            return switch (this) {
                case TLS ->
                    "TLS that no probe saw: only OpenSSL, BoringSSL and Go's are read, where they have symbols, and in"
                            + " children only with " + Setting.FOLLOW;
                case UNPROBED_TLS -> "an overview reads TLS only if " + Setting.EVENT + " names requests";
                case IO_URING -> "io_uring moves the bytes";
                case HTTP2_MIDWAY -> "HTTP/2 was joined midway, and its headers refer to earlier ones";
                case GARBAGE -> "bytes that break the protocol";
                case HOLE -> "bytes that were needed were not copied, as from splice or beyond 4 MB in one call";
                case TOO_MUCH -> "more was open at once than dowse keeps";
                case STREAM -> "a subscription or a replica's stream follows, which has no requests";
                case UNKNOWN -> "no request of HTTP, Postgres, MySQL, Redis or DNS was seen";
            };
        }

        /** Whether requests that a user would expect can be missing. */
        boolean isGap() {
            return this != UNKNOWN && this != STREAM;
        }
    }

    private static final class Tally {
        final List<String> names = new ArrayList<>();
        long count;
    }

    private final Map<Reason, Tally> tallies = new EnumMap<>(Reason.class);
    private final Consumer<Event> events;

    Unread(Consumer<Event> events) {
        this.events = events;
    }

    /** The first gap of each kind is told of at once. */
    void add(Reason reason, String connection) {
        Tally tally = tallies.computeIfAbsent(reason, _ -> new Tally());
        if (tally.count++ < MOST_NAMED) {
            tally.names.add(connection);
        }
        if (tally.count == 1 && reason.isGap()) {
            say(reason, tally);
        }
    }

    /** Gives the counts, and starts anew. */
    void end() {
        tallies.forEach((reason, tally) -> {
            if (tally.count > 1 || !reason.isGap()) {
                say(reason, tally);
            }
        });
        tallies.clear();
    }

    private void say(Reason reason, Tally tally) {
        String message = (tally.count == 1 ? "1 connection" : tally.count + " connections in all")
                + " could not be read (" + String.join(", ", tally.names) + (tally.count > MOST_NAMED ? ", ..." : "")
                + "): " + reason.text();
        events.accept(reason.isGap() ? new Event.Lost(message, OptionalLong.empty()) : new Event.Notice(message));
    }
}
