package dev.dowse.decode.protocol;

import static dev.dowse.decode.protocol.ParseStop.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dowse.decode.protocol.PreparedStatements.Statement;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Version 3 of Postgres's protocol. A request is a Query, an Execute with the messages that lead up to it, or a Parse
 * that has a Sync of its own. A connection is read from its first request on, so its login is never looked at.
 */
final class Postgres implements ProtocolParser {
    private static final Pattern START = Pattern.compile(
            "(?s)(Q\0...|P\0...[!-~]*\0)([\\w\\s(/;-]|\0\0)|B\0...[!-~]*\0[!-~]*\0\0|[PB]\0...[!-~\0][!-~]{40}");
    private static final int HEADER_SIZE = 5;
    private static final int MOST_AWAITED = 1 << 17;

    /**
     * A response that is to come.
     *
     * @param endsAtReady whether it ends with ReadyForQuery; without a request, it is that of a Sync
     */
    private record Awaited(@Nullable Exchange request, boolean endsAtReady) {}

    private static final Awaited SYNC = new Awaited(null, true);

    private final Exchanges exchanges;
    private final PreparedStatements statements = new PreparedStatements();
    private final PreparedStatements portals = new PreparedStatements();
    private final Deque<Awaited> awaited = new ArrayDeque<>(2);
    private final Frontend frontend = new Frontend();
    private final Backend backend = new Backend();

    /** When the messages since the last Execute or Sync began. */
    private @Nullable Moment leadUp;

    private @Nullable Statement parsed;
    private @Nullable String earlyError;

    Postgres(Exchanges exchanges) {
        this.exchanges = exchanges;
    }

    static Protocol.Verdict recognise(String bytes) {
        Protocol.Verdict verdict = Protocol.Verdict.of(START, bytes);
        if (verdict != Protocol.Verdict.YES) {
            return verdict;
        }
        // MySQL's header can look like that of a short message, but the text that follows it has no NUL.
        int last = ByteBuffer.wrap(bytes.getBytes(ISO_8859_1)).getInt(1);
        if (last >= Protocol.ENOUGH) {
            return verdict;
        } else if (last >= bytes.length()) {
            return Protocol.Verdict.TOO_FEW;
        }
        return last >= HEADER_SIZE && bytes.substring(last - 1, last + 1).contains("\0")
                ? verdict
                : Protocol.Verdict.NO;
    }

    @Override
    public void fromClient(Input input) {
        frontend.read(input);
    }

    @Override
    public void fromServer(Input input) {
        backend.read(input);
    }

    @Override
    public int footprint() {
        return statements.footprint() + portals.footprint() + frontend.footprint() + awaited.size() * Long.BYTES;
    }

    /** The text up to a NUL, or to the end of what has been kept. */
    private static String text(ByteBuffer body) {
        int start = body.position();
        int length = 0;
        while (body.hasRemaining() && body.get() != 0) {
            length++;
        }
        return new String(body.array(), start, length, ISO_8859_1);
    }

    private abstract static class Messages extends Frames {
        Messages() {
            super(HEADER_SIZE);
        }

        final char type() {
            return (char) byteAt(0);
        }

        @Override
        final long length() {
            return (int) numberAt(1, Integer.BYTES) - (long) Integer.BYTES;
        }
    }

    private final class Frontend extends Messages {
        @Override
        int wanted() {
            require("QPBDECSHXFdcfp".indexOf(type()) >= 0 && awaited.size() < MOST_AWAITED);
            return type() == 'Q' || type() == 'P' ? SqlText.LONGEST : "BEC".indexOf(type()) >= 0 ? 256 : 0;
        }

        @Override
        void take(ByteBuffer body) {
            leadUp = leadUp == null && "PB".indexOf(type()) >= 0 ? began() : leadUp;
            switch (type()) {
                case 'Q' -> await(statementIn(body).exchange(began(), ""), true);
                case 'F' -> await(new Exchange(began(), "(a function call)"), true);
                case 'P' -> {
                    String name = text(body);
                    parsed = statementIn(body);
                    statements.put(name, parsed);
                }
                case 'B' -> portals.put(text(body), statements.get(text(body)));
                case 'E' -> await(portals.get(text(body)).exchange(leadUp == null ? began() : leadUp, ""), false);
                case 'C' -> (body.get() == 'S' ? statements : portals).remove(text(body));
                case 'S' -> {
                    if (parsed != null && leadUp != null) {
                        await(parsed.exchange(leadUp, "PREPARE "), true);
                    } else {
                        awaited.add(SYNC);
                        leadUp = null;
                        earlyError = null;
                    }
                }
                default -> {}
            }
        }

        private Statement statementIn(ByteBuffer body) {
            return Statement.of(text(body), SqlText.Dialect.POSTGRES, exchanges);
        }

        private void await(Exchange request, boolean endsAtReady) {
            if (earlyError != null) {
                request.setStatus(earlyError);
            }
            awaited.add(new Awaited(request, endsAtReady));
            exchanges.begin(request);
            leadUp = null;
            parsed = null;
            earlyError = null;
        }
    }

    private final class Backend extends Messages {
        @Override
        int wanted() {
            require("123ACDEGHIKNRSTVWZcdnstv".indexOf(type()) >= 0);
            return type() == 'E' ? 1024 : 0;
        }

        @Override
        void take(ByteBuffer body) {
            switch (type()) {
                case 'C', 'I', 's' -> endExecution();
                case 'E' -> fail(body);
                case 'Z' -> ready();
                case 'G' -> beginCopy();
                case 'W' -> throw new ParseStop(ParseStop.Cause.STREAM);
                default -> {}
            }
        }

        /** The last Execute before a Sync lasts until that is answered, since its commit can take time or fail. */
        private void endExecution() {
            Awaited first = next();
            if (first.request == null || first.endsAtReady) {
                awaited.addFirst(first);
            } else if (SYNC.equals(awaited.peek())) {
                awaited.remove();
                awaited.addFirst(new Awaited(first.request, true));
            } else {
                finish(first.request);
            }
        }

        private void fail(ByteBuffer body) {
            String code = "ERROR";
            String message = "";
            for (byte field; body.hasRemaining() && (field = body.get()) != 0; ) {
                String value = text(body);
                code = field == 'C' && value.matches("[0-9A-Z]{5}") ? value : code;
                message = field == 'M' ? value : message;
            }
            Awaited first = awaited.peek();
            if (first == null) {
                // A client that has flushed a Parse learns of its error before it sends the Sync.
                earlyError = leadUp == null ? null : code;
            } else if (first.request != null) {
                first.request.setStatus(code);
                if (exchanges.wantsPayloads()) {
                    first.request.put("message", message);
                }
                endExecution();
            }
        }

        private void ready() {
            for (boolean isLast = false; !isLast; ) {
                Awaited first = next();
                isLast = first.endsAtReady;
                if (first.request != null && (isLast || first.request.status().isPresent())) {
                    finish(first.request);
                } else if (first.request != null) {
                    exchanges.abandon(first.request, "the server skipped it after an error");
                }
            }
        }

        /** During COPY FROM STDIN the server ignores the Sync that came with the Execute. */
        private void beginCopy() {
            Awaited first = next();
            if (!first.endsAtReady && SYNC.equals(awaited.peek())) {
                awaited.remove();
            }
            awaited.addFirst(first);
        }

        private Awaited next() {
            if (awaited.isEmpty()) {
                throw new ParseStop(ParseStop.Cause.SURPLUS);
            }
            return awaited.remove();
        }

        private void finish(Exchange request) {
            request.succeedUnlessFailed();
            exchanges.finish(request);
        }
    }
}
