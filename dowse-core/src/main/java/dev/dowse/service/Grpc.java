package dev.dowse.service;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.protobuf.ByteString;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.message.BasicHeader;
import org.apache.hc.core5.http2.hpack.HPackDecoder;
import org.apache.hc.core5.http2.hpack.HPackEncoder;
import org.apache.hc.core5.http2.hpack.HPackException;
import org.apache.hc.core5.util.ByteArrayBuffer;

/**
 * Calls a gRPC method that takes an empty message, on a Unix socket. grpc-java would bring Netty and its native library
 * for these few calls.
 */
final class Grpc {
    private static final byte[] PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(ISO_8859_1);

    // HTTP/2's types of frame, and their flags.
    private static final int DATA = 0;
    private static final int HEADERS = 1;
    private static final int RST_STREAM = 3;
    private static final int SETTINGS = 4;
    private static final int WINDOW_UPDATE = 8;
    private static final int END_STREAM = 1;
    private static final int ACK = 1;
    private static final int END_HEADERS = 4;

    private static final int HEADER_TABLE = 4096;
    private static final short INITIAL_WINDOW_SIZE = 4;

    /** The flow-control window, which is never renewed, and so is the limit on a reply. */
    private static final int LARGEST_REPLY = 64 << 20;

    /** A byte that says whether a message is compressed, and its length. */
    private static final int PREFIX = 5;

    private static final String UNIMPLEMENTED = "12";

    private Grpc() {}

    /** The reply of a method, which is an empty message if the server has no such method. */
    static RawMessage call(Path socket, String method, Header... metadata) throws IOException {
        List<Header> headers = new ArrayList<>(List.of(
                new BasicHeader(":method", "POST"),
                new BasicHeader(":scheme", "http"),
                new BasicHeader(":path", method),
                new BasicHeader(":authority", "localhost"),
                new BasicHeader("content-type", "application/grpc"),
                new BasicHeader("te", "trailers")));
        headers.addAll(List.of(metadata));
        ByteArrayBuffer block = new ByteArrayBuffer(HEADER_TABLE);
        new HPackEncoder(HEADER_TABLE, ISO_8859_1).encodeHeaders(block, headers, false);
        return UnixSockets.talk(socket, (in, out) -> {
            out.write(PREFACE);
            send(
                    out,
                    SETTINGS,
                    0,
                    0,
                    ByteBuffer.allocate(6)
                            .putShort(INITIAL_WINDOW_SIZE)
                            .putInt(LARGEST_REPLY)
                            .array());
            send(
                    out,
                    WINDOW_UPDATE,
                    0,
                    0,
                    ByteBuffer.allocate(4).putInt(LARGEST_REPLY).array());
            send(out, HEADERS, END_HEADERS, 1, block.toByteArray());
            send(out, DATA, END_STREAM, 1, new byte[PREFIX]);
            try {
                return reply(new DataInputStream(in), out);
            } catch (HPackException e) {
                throw new IOException("its answer is not gRPC", e);
            }
        });
    }

    private static void send(OutputStream out, int type, int flags, int stream, byte[] payload) throws IOException {
        out.write(ByteBuffer.allocate(9 + payload.length)
                .putInt(payload.length << Byte.SIZE | type)
                .put((byte) flags)
                .putInt(stream)
                .put(payload)
                .array());
    }

    private static RawMessage reply(DataInputStream in, OutputStream out) throws IOException, HPackException {
        HPackDecoder decoder = new HPackDecoder(HEADER_TABLE, ISO_8859_1);
        Map<String, String> headers = new HashMap<>();
        ByteString body = ByteString.EMPTY;
        while (!headers.containsKey("grpc-status")) {
            int lengthAndType = in.readInt();
            int flags = in.readUnsignedByte();
            in.skipNBytes(Integer.BYTES);
            byte[] payload = in.readNBytes(lengthAndType >>> Byte.SIZE);
            switch (lengthAndType & 0xff) {
                case DATA -> body = body.concat(ByteString.copyFrom(payload));
                case HEADERS ->
                    decoder.decodeHeaders(ByteBuffer.wrap(payload))
                            .forEach(header -> headers.put(header.getName(), header.getValue()));
                case RST_STREAM -> throw new IOException("it has refused the call");
                case SETTINGS -> {
                    if (flags != ACK) {
                        send(out, SETTINGS, ACK, 0, new byte[0]);
                    }
                }
                default -> {}
            }
        }
        String status = headers.get("grpc-status");
        if (!status.equals("0") && !status.equals(UNIMPLEMENTED)) {
            throw new IOException(
                    Optional.ofNullable(headers.get("grpc-message")).orElse("gRPC status " + status));
        }
        return RawMessage.parse(body.substring(Math.min(PREFIX, body.size())));
    }
}
