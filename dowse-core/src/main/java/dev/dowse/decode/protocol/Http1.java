package dev.dowse.decode.protocol;

import static dev.dowse.decode.protocol.ParseStop.require;
import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Locale;
import java.util.Queue;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** HTTP/1.0 and 1.1, as in RFC 9112. */
final class Http1 implements ProtocolParser {
    private static final Pattern START = Pattern.compile(
            "(GET|HEAD|POST|PUT|DELETE|PATCH|OPTIONS|TRACE|QUERY|PURGE|PROPFIND|PROPPATCH|MKCOL|COPY|MOVE|LOCK|UNLOCK"
                    + "|REPORT|SEARCH) ([/*]|http)|CONNECT [\\w\\[]");
    private static final int VERSION_LENGTH = "HTTP/1.1".length();
    private static final int NO_LENGTH = -1;

    private enum Place {
        START_LINE,
        HEADERS,
        BODY,
        CHUNK_SIZE,
        CHUNK,
        TRAILERS,
        UNTIL_CLOSE
    }

    private final Exchanges exchanges;
    private final Queue<Exchange> unanswered = new ArrayDeque<>(1);
    private final Requests requests = new Requests();
    private final Responses responses = new Responses();
    private @Nullable Http2 upgraded;

    Http1(Exchanges exchanges) {
        this.exchanges = exchanges;
    }

    static Protocol.Verdict recognise(String bytes) {
        return Protocol.Verdict.of(START, bytes);
    }

    @Override
    public void fromClient(Input input) {
        requests.read(input);
        if (upgraded != null) {
            upgraded.fromClient(input);
        }
    }

    @Override
    public void fromServer(Input input) {
        responses.read(input);
        if (upgraded != null) {
            upgraded.fromServer(input);
        }
    }

    @Override
    public void serverEnded() {
        if (responses.place == Place.UNTIL_CLOSE) {
            responses.endMessage();
        }
    }

    @Override
    public int footprint() {
        return requests.footprint() + responses.footprint() + (upgraded == null ? 0 : upgraded.footprint());
    }

    /** One direction's messages. */
    private abstract class Messages {
        final Lines lines = new Lines();
        Place place = Place.START_LINE;
        long length;
        boolean isChunked;
        boolean offersHttp2;

        @Nullable
        HttpHead head;

        abstract void start(String line, Moment first);

        /** Takes a head that has ended, and says whether a body can follow. */
        abstract boolean endHead(HttpHead whole);

        abstract Place withoutLength();

        void endMessage() {
            place = Place.START_LINE;
        }

        final void read(Input input) {
            while (!input.isEmpty() && upgraded == null) {
                switch (place) {
                    case UNTIL_CLOSE -> input.skip(Long.MAX_VALUE);
                    case BODY, CHUNK -> skipBody(input);
                    default -> {
                        String line = lines.next(input);
                        if (line != null) {
                            take(line, lines.began(input));
                        }
                    }
                }
            }
        }

        private void skipBody(Input input) {
            length -= input.skip(length);
            if (length == 0 && place == Place.CHUNK) {
                place = Place.CHUNK_SIZE;
            } else if (length == 0) {
                endMessage();
            }
        }

        private void take(String line, Moment began) {
            if (place == Place.CHUNK_SIZE) {
                long size = Lines.number(line, 0, Lines.indexOfAny(line, "; \t", 0), 16);
                length = size + "\r\n".length();
                place = size == 0 ? Place.TRAILERS : Place.CHUNK;
            } else if (line.isEmpty() && place == Place.HEADERS) {
                beginBody();
            } else if (line.isEmpty() && place == Place.TRAILERS) {
                endMessage();
            } else if (place == Place.HEADERS) {
                header(line);
            } else if (place == Place.START_LINE && !line.isEmpty()) {
                start(line, began);
                head = new HttpHead(exchanges);
                place = Place.HEADERS;
                length = NO_LENGTH;
                isChunked = offersHttp2 = false;
            }
        }

        private void header(String line) {
            int colon = line.indexOf(':');
            String name = line.substring(0, Math.max(0, colon));
            String value = line.substring(colon + 1).strip();
            if (name.equalsIgnoreCase("content-length")) {
                length = Lines.number(value, 0, Lines.indexOfAny(value, ", ", 0), 10);
            } else if (name.equalsIgnoreCase("transfer-encoding")) {
                isChunked = value.toLowerCase(Locale.ROOT).endsWith("chunked");
            } else if (name.equalsIgnoreCase("upgrade")) {
                offersHttp2 = value.equals("h2c");
            }
            requireNonNull(head).add(name, value);
        }

        final void beginBody() {
            HttpHead whole = requireNonNull(head);
            head = null;
            place = isChunked ? Place.CHUNK_SIZE : length == NO_LENGTH ? withoutLength() : Place.BODY;
            if (!endHead(whole) || (!isChunked && length == 0)) {
                endMessage();
            }
        }

        final int footprint() {
            return lines.footprint() + (head == null ? 0 : head.footprint());
        }
    }

    private final class Requests extends Messages {
        private String startLine = "";
        private @Nullable Moment began;

        @Override
        void start(String line, Moment first) {
            int version = line.length() - VERSION_LENGTH;
            boolean isCut = line.length() >= Lines.MOST_KEPT - 1;
            require(line.indexOf(' ') < version - 1 && (isCut || line.startsWith(" HTTP/1.", version - 1)));
            require(line.indexOf(' ') > 0);
            startLine = line;
            began = first;
        }

        @Override
        boolean endHead(HttpHead whole) {
            int space = startLine.indexOf(' ');
            Exchange exchange = whole.request(
                    requireNonNull(began),
                    startLine.substring(0, space),
                    startLine.substring(space + 1, startLine.length() - VERSION_LENGTH - 1),
                    startLine.endsWith(" HTTP/1.0") ? "1.0" : "1.1");
            startLine = "";
            began = null;
            unanswered.add(exchange);
            exchanges.begin(exchange);
            return true;
        }

        @Override
        Place withoutLength() {
            return Place.START_LINE;
        }
    }

    private final class Responses extends Messages {
        private long status;

        @Override
        void start(String line, Moment first) {
            // A server refuses a head that is too large, or too slow, before its end.
            if (unanswered.isEmpty() && requests.place == Place.HEADERS) {
                requests.beginBody();
            }
            if (unanswered.isEmpty()) {
                throw new ParseStop(ParseStop.Cause.SURPLUS);
            }
            require(line.startsWith("HTTP/1.") && line.length() >= VERSION_LENGTH + " 200".length());
            status = Lines.number(line, VERSION_LENGTH + 1, VERSION_LENGTH + " 200".length(), 10);
        }

        private boolean isInterim() {
            return status / 100 == 1 && (status != 101 || offersHttp2);
        }

        @Override
        boolean endHead(HttpHead whole) {
            Exchange exchange = unanswered.element();
            if (status == 101 && offersHttp2) {
                upgraded = new Http2(exchanges, unanswered.remove());
            } else if (!isInterim()) {
                whole.answer(exchange, status);
            }
            if ((status == 101 && !offersHttp2)
                    || (status / 100 == 2 && exchange.name().startsWith("CONNECT "))) {
                endMessage();
                throw new ParseStop(ParseStop.Cause.UPGRADE);
            }
            return !isInterim()
                    && status != 204
                    && status != 304
                    && !exchange.name().startsWith("HEAD ");
        }

        @Override
        Place withoutLength() {
            return Place.UNTIL_CLOSE;
        }

        @Override
        void endMessage() {
            super.endMessage();
            if (!isInterim()) {
                exchanges.finish(unanswered.remove());
            }
        }
    }
}
