package dev.dowse.decode.protocol;

import static dev.dowse.decode.protocol.ParseStop.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.dowse.event.Value;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http2.hpack.HPackDecoder;
import org.apache.hc.core5.http2.hpack.HPackException;
import org.jspecify.annotations.Nullable;

/** HTTP/2, as in RFC 9113, and gRPC over it. It has to be read from its start, since headers refer to earlier ones. */
public final class Http2 implements ProtocolParser {
    private static final String PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
    private static final Pattern SETTINGS = Pattern.compile("(?s)\0\0.\4\0{5}");
    private static final int HEADER_SIZE = 9;
    private static final int LARGEST_BLOCK = 1 << 17;
    private static final int USUAL_TABLE = 4096;
    private static final int LARGEST_TABLE = 1 << 16;

    // The types of frames.
    private static final int DATA = 0;
    private static final int HEADERS = 1;
    private static final int RST_STREAM = 3;
    private static final int PUSH_PROMISE = 5;
    private static final int CONTINUATION = 9;

    // Their flags.
    private static final int END_STREAM = 1;
    private static final int END_HEADERS = 4;
    private static final int PADDED = 8;
    private static final int PRIORITY = 0x20;

    private final Exchanges exchanges;
    private final Map<Integer, Exchange> streams = new HashMap<>();
    private final Direction requests = new Direction(true);
    private final Direction responses = new Direction(false);
    private long prefaceLeft = PREFACE.length();
    private int lastStream;

    Http2(Exchanges exchanges) {
        this.exchanges = exchanges;
    }

    /** Takes over from HTTP/1.1, whose last request is answered on the first stream. */
    Http2(Exchanges exchanges, Exchange first) {
        this(exchanges);
        streams.put(++lastStream, first);
    }

    static Protocol.Verdict recognise(String bytes) {
        return bytes.startsWith(PREFACE)
                ? Protocol.Verdict.YES
                : PREFACE.startsWith(bytes) ? Protocol.Verdict.TOO_FEW : Protocol.Verdict.NO;
    }

    /** Whether a side's first bytes can be the settings that a server sends unasked. */
    public static boolean mayBeGreeting(String bytes) {
        return Protocol.Verdict.of(SETTINGS, bytes) != Protocol.Verdict.NO;
    }

    /** Whether some bytes have what looks like the header of a frame that resets a stream. */
    public static boolean mayReset(ByteBuffer bytes) {
        return ISO_8859_1.decode(bytes).toString().contains("\0\0\4\3\0");
    }

    /** Whether some bytes look like frames from the middle of a connection, up to one with a message's headers. */
    public static boolean isMidway(ByteBuffer bytes) {
        for (int at = bytes.position(); at + HEADER_SIZE <= bytes.limit(); ) {
            int length = bytes.getInt(at) >>> 8;
            int type = bytes.get(at + 3) & 0xff;
            int flags = bytes.get(at + 4) & 0xff;
            int stream = bytes.getInt(at + 5);
            if (length > 1 << 14
                    || type > CONTINUATION
                    || (flags & ~(END_STREAM | END_HEADERS | PADDED | PRIORITY)) != 0) {
                return false;
            } else if (type == HEADERS) {
                return length > 0 && (flags & END_HEADERS) != 0 && stream % 2 == 1;
            }
            at += HEADER_SIZE + length;
        }
        return false;
    }

    @Override
    public void fromClient(Input input) {
        prefaceLeft -= input.skip(prefaceLeft);
        requests.read(input);
    }

    @Override
    public void fromServer(Input input) {
        responses.read(input);
    }

    @Override
    public int footprint() {
        return requests.held() + responses.held();
    }

    private void request(int stream, Moment began, List<Header> headers) {
        if (stream > lastStream) {
            lastStream = stream;
            String target = valueOf(":path", headers);
            Exchange exchange = headOf(headers)
                    .request(
                            began,
                            valueOf(":method", headers),
                            target.isEmpty() ? valueOf(":authority", headers) : target,
                            "2");
            streams.put(stream, exchange);
            exchanges.begin(exchange);
        }
    }

    private void response(int stream, List<Header> headers) {
        Exchange exchange = streams.get(stream);
        String status = valueOf(":status", headers);
        String ofCall = valueOf("grpc-status", headers);
        if (exchange != null && !status.isEmpty() && !status.startsWith("1")) {
            headOf(headers).answer(exchange, Lines.number(status, 0, status.length(), 10));
        }
        if (exchange != null && !ofCall.isEmpty()) {
            exchange.put("grpc_status", new Value.Signed(Lines.number(ofCall, 0, ofCall.length(), 10)));
        }
    }

    private HttpHead headOf(List<Header> headers) {
        HttpHead head = new HttpHead(exchanges);
        for (Header header : headers) {
            if (!header.getName().startsWith(":") || header.getName().equals(":authority")) {
                head.add(header.getName(), header.getValue());
            }
        }
        return head;
    }

    private static String valueOf(String name, List<Header> headers) {
        for (Header header : headers) {
            if (header.getName().equals(name)) {
                return header.getValue();
            }
        }
        return "";
    }

    /** The first frame of a block of headers. */
    private record Opening(int type, int stream, boolean endsStream, Moment began, ByteArrayOutputStream block) {}

    private final class Direction extends Frames {
        private final boolean isClient;
        private final HPackDecoder decoder = new HPackDecoder(LARGEST_TABLE, ISO_8859_1);
        private int tableBytes;
        private int tableLimit = USUAL_TABLE;
        private @Nullable Opening opening;

        Direction(boolean isClient) {
            super(HEADER_SIZE);
            this.isClient = isClient;
            decoder.setMaxListSize(8 * LARGEST_BLOCK);
            // This sets the table to the size that every connection starts with. The sender says when it takes more.
            decode(new byte[] {0x3f, (byte) 0xe1, 0x1f});
        }

        private int type() {
            return byteAt(3);
        }

        private boolean has(int flag) {
            return (byteAt(4) & flag) != 0;
        }

        @Override
        long length() {
            return numberAt(0, 3);
        }

        @Override
        int wanted() {
            boolean hasHeaders = type() == HEADERS || type() == PUSH_PROMISE || type() == CONTINUATION;
            require(!hasHeaders || length() + (opening == null ? 0 : opening.block.size()) <= LARGEST_BLOCK);
            return hasHeaders ? LARGEST_BLOCK : 0;
        }

        @Override
        void take(ByteBuffer body) {
            int stream = (int) numberAt(5, 4) & Integer.MAX_VALUE;
            require((type() == CONTINUATION) == (opening != null));
            switch (type()) {
                case DATA -> end(stream, has(END_STREAM));
                case RST_STREAM -> {
                    Exchange exchange = streams.remove(stream);
                    if (exchange != null) {
                        exchanges.abandon(exchange, "the " + (isClient ? "client" : "server") + " reset the stream");
                    }
                }
                case HEADERS, PUSH_PROMISE -> {
                    opening = new Opening(type(), stream, has(END_STREAM), began(), new ByteArrayOutputStream());
                    int padding = has(PADDED) ? body.get() & 0xff : 0;
                    int from = body.position() + (type() == PUSH_PROMISE ? Integer.BYTES : has(PRIORITY) ? 5 : 0);
                    require(from + padding <= body.limit());
                    addToBlock(body.array(), from, body.limit() - padding);
                }
                case CONTINUATION -> addToBlock(body.array(), 0, body.limit());
                default -> {}
            }
        }

        private void addToBlock(byte[] bytes, int from, int to) {
            Opening first = requireNonNull(opening);
            first.block.write(bytes, from, to - from);
            if (!has(END_HEADERS)) {
                return;
            }
            opening = null;
            byte[] block = first.block.toByteArray();
            tableLimit = block.length > 0 && block[0] == 0x3f ? LARGEST_TABLE : tableLimit;
            tableBytes = Math.min(tableLimit, tableBytes + block.length);
            List<Header> headers = decode(block);
            if (first.type == HEADERS && isClient) {
                request(first.stream, first.began, headers);
            } else if (first.type == HEADERS) {
                response(first.stream, headers);
                end(first.stream, first.endsStream);
            }
        }

        private List<Header> decode(byte[] block) {
            try {
                return decoder.decodeHeaders(ByteBuffer.wrap(block));
            } catch (HPackException | IllegalArgumentException e) {
                throw new ParseStop(ParseStop.Cause.GARBAGE);
            }
        }

        private void end(int stream, boolean ends) {
            Exchange exchange = ends && !isClient ? streams.remove(stream) : null;
            if (exchange != null) {
                exchanges.finish(exchange);
            }
        }

        int held() {
            return footprint() + tableBytes + (opening == null ? 0 : opening.block.size());
        }
    }
}
