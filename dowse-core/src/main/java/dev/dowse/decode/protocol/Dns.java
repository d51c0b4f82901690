package dev.dowse.decode.protocol;

import static dev.dowse.decode.protocol.ParseStop.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.regex.Pattern;

/** DNS, as in RFC 1035, in datagrams and on a stream. An answer has its query's id and question. */
public final class Dns implements ProtocolParser {
    private static final Pattern START = Pattern.compile("(?s)[\0-\2]...[\0\1][\0\\x10 0]\0\1\0\0\0[\0\1]\0[\0-\2]");
    private static final int HEADER_SIZE = 12;
    private static final int LONGEST_QUESTION = 272;
    private static final int MOST_UNANSWERED = 4096;
    private static final List<String> CODES =
            List.of("NOERROR", "FORMERR", "SERVFAIL", "NXDOMAIN", "NOTIMP", "REFUSED");

    /** A message's header and question. */
    public record Message(int id, boolean isAnswer, int code, String question) {
        /** Empty unless the bytes are such a message. */
        public static Optional<Message> of(ByteBuffer bytes) {
            try {
                int id = bytes.getChar();
                int flags = bytes.getChar();
                boolean hasQuestion = bytes.getChar() == 1;
                bytes.get(new byte[HEADER_SIZE / 2]);
                StringBuilder name = new StringBuilder();
                for (int length; (length = bytes.get()) != 0; ) {
                    if (length < 0 || length > 63) {
                        return Optional.empty();
                    }
                    byte[] label = new byte[length];
                    bytes.get(label);
                    name.append(name.isEmpty() ? "" : ".").append(new String(label, ISO_8859_1));
                }
                String question = typeOf(bytes.getChar()) + " " + (name.isEmpty() ? "." : lowerCase(name));
                int ofClass = bytes.getChar();
                return Optional.of(new Message(id, flags >= 0x8000, flags & 0xf, question))
                        .filter(_ -> hasQuestion && (ofClass == 1 || ofClass == 3));
            } catch (BufferUnderflowException e) {
                return Optional.empty();
            }
        }

        /** Resolvers mix the case of a name, to make its answer harder to forge. */
        private static String lowerCase(CharSequence name) {
            return name.chars().allMatch(c -> c < 0x80) ? name.toString().toLowerCase(Locale.ROOT) : name.toString();
        }

        private static String typeOf(int type) {
            return switch (type) {
                case 1 -> "A";
                case 2 -> "NS";
                case 5 -> "CNAME";
                case 6 -> "SOA";
                case 12 -> "PTR";
                case 15 -> "MX";
                case 16 -> "TXT";
                case 28 -> "AAAA";
                case 33 -> "SRV";
                case 43 -> "DS";
                case 48 -> "DNSKEY";
                case 65 -> "HTTPS";
                case 252 -> "AXFR";
                case 255 -> "ANY";
                default -> "TYPE" + type;
            };
        }
    }

    private record Query(String peer, int id, String question) {}

    private final Exchanges exchanges;
    private final SequencedMap<Query, Exchange> unanswered = new LinkedHashMap<>(2);
    private final Messages queries = new Messages();
    private final Messages answers = new Messages();

    public Dns(Exchanges exchanges) {
        this.exchanges = exchanges;
    }

    static Protocol.Verdict recognise(String bytes) {
        return Protocol.Verdict.of(START, bytes);
    }

    @Override
    public void fromClient(Input input) {
        queries.read(input);
    }

    @Override
    public void fromServer(Input input) {
        answers.read(input);
    }

    @Override
    public int footprint() {
        return queries.footprint() + answers.footprint();
    }

    /** Takes a message to or from a peer. A query that is sent again is still the first one. */
    public void take(Message message, String peer, Moment moment) {
        Query query = new Query(peer, message.id, message.question);
        if (message.isAnswer) {
            Exchange exchange = unanswered.remove(query);
            if (exchange != null) {
                exchange.setStatus(message.code < CODES.size() ? CODES.get(message.code) : "RCODE" + message.code);
                exchanges.finish(exchange);
            }
        } else if (!unanswered.containsKey(query)) {
            Exchange exchange = new Exchange(moment, message.question);
            unanswered.put(query, exchange);
            exchanges.begin(exchange);
        }
        if (unanswered.size() > MOST_UNANSWERED) {
            exchanges.abandon(unanswered.pollFirstEntry().getValue(), "no answer came");
        }
    }

    private final class Messages extends Frames {
        Messages() {
            super(Character.BYTES);
        }

        @Override
        long length() {
            return numberAt(0, Character.BYTES);
        }

        @Override
        int wanted() {
            require(length() >= HEADER_SIZE);
            return LONGEST_QUESTION;
        }

        @Override
        void take(ByteBuffer start) {
            Message.of(start).ifPresent(message -> Dns.this.take(message, "", began()));
        }
    }
}
