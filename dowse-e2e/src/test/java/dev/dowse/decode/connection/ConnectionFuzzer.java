package dev.dowse.decode.connection;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dowse.abi.Abi;
import dev.dowse.e2e.fuzz.Fuzzer;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/**
 * What a peer sends, for every parser. An input is pieces, each of a byte of flags, a byte of length and that many bytes.
 * No request may be reported twice or stay open, and none may have a field that could not be written.
 */
public final class ConnectionFuzzer implements Fuzzer {
    private static final int WRITTEN = 1;
    private static final int HOLE = 2;
    private static final int LOST = 4;
    private static final int DATAGRAM = 8;

    /** The pieces are read and written in turn. Text between bars is hexadecimal. */
    private static byte[] dialogue(int flags, String... pieces) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (int i = 0; i < pieces.length; i++) {
            ByteArrayOutputStream piece = new ByteArrayOutputStream();
            String[] parts = pieces[i].split("\\|", -1);
            for (int part = 0; part < parts.length; part++) {
                piece.writeBytes(
                        part % 2 == 0
                                ? parts[part].getBytes(ISO_8859_1)
                                : HexFormat.of().parseHex(parts[part]));
            }
            all.write(flags | i % 2);
            all.write(piece.size());
            all.writeBytes(piece.toByteArray());
        }
        return all.toByteArray();
    }

    @Override
    public List<byte[]> seeds() {
        String preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
        String question = "|0001000000000000|\4shop\4test|0000010001|";
        return List.of(
                dialogue(
                        0,
                        "POST http://a:b@c/d/12?e HTTP/1.1\r\nContent-Length: 2\r\ntraceparent: 00-" + "a".repeat(32)
                                + "-b\r\n\r\nhi",
                        "HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;a\r\nhi\r\n0\r\nA: b\r\n\r\n",
                        "GET / HTTP/1.1\r\nUpgrade: h2c\r\n\r\n",
                        "HTTP/1.1 101 Go\r\nUpgrade: h2c\r\n\r\n|000001010500000001|\u0088"),
                dialogue(
                        0,
                        preface + "|000000040000000000|" + "|000009012800000001010000000000828400|"
                                + "|00000509040000000140016101|b",
                        "|00000101040000000188|" + "|000002000000000001|hi"
                                + "|00000f01050000000100|\13grpc-status\0015",
                        "|0000030105000000038284be|",
                        "|00000403000000000300000008|"),
                dialogue(
                        0,
                        "Q|00000021|select 'a''b', $x$c$x$, 1e-3|00|",
                        "T|00000004|C|00000004|Z|00000005|I",
                        "P|0000001d|s|00|select E'\\'' /* a */|000000|B|0000000d|\0s|00000000000000|E|000000090000000000|S|00000004|",
                        "1|00000004|G|00000004|E|0000000f|C42P01|00|Mb|0000|Z|00000005|I"),
                dialogue(
                        0,
                        "|0e00000003|select \"a\" #b",
                        "|0100000101|" + "|0400000203|def|05000003fe00000200|" + "|020000040161|"
                                + "|05000005fe00000a0007000006|" + "|00000002000000|",
                        "|0900000016|select ?",
                        "|0c000001000700000000000100000000|" + "|0400000203|def",
                        "|0a00000017070000000001000000|",
                        "|09000001ff7a04|#42S02"),
                dialogue(
                        0,
                        "*2\r\n$3\r\nGET\r\n$1\r\na\r\nPING\r\n*1\r\n$9\r\nSUBSCRIBE\r\n",
                        "%1\r\n+a\r\n*2\r\n$-1\r\n=3\r\nabc\r\n>1\r\n:1\r\n-ERR no\r\n*1\r\n$1\r\na\r\n"),
                dialogue(0, "|001b00070100|" + question, "|001b00078183|" + question),
                dialogue(DATAGRAM, "|00070100|" + question, "|00078180|" + question));
    }

    @Override
    public boolean accepts(byte[] input) {
        Connections connections = new Connections(input.length % 2 == 0, true, _ -> {});
        connections.joinedAt(input.length % 3 == 0 ? 0 : Long.MIN_VALUE);
        List<Event> events = new ArrayList<>();
        long[] offsets = new long[2];
        for (int at = 0; at + 2 <= input.length; ) {
            int flags = input[at];
            int end = Math.min(input.length, at + 2 + (input[at + 1] & 0xff));
            byte[] bytes = Arrays.copyOfRange(input, at + 2, end);
            if ((flags & LOST) == 0) {
                events.addAll(connections.accept(transfer(flags, offsets[flags & WRITTEN], bytes, at)));
            }
            offsets[flags & WRITTEN] += bytes.length;
            at = end;
        }
        events.addAll(connections.stop(input.length));

        List<Event.Request> requests = events.stream()
                .filter(Event.Request.class::isInstance)
                .map(Event.Request.class::cast)
                .toList();
        for (Event.Request request : requests) {
            if (request.route().isEmpty() || request.fields().toString().chars().anyMatch(c -> c < ' ')) {
                throw new AssertionError("a request cannot be shown: " + request);
            }
        }
        long[] ids = requests.stream().mapToLong(Event.Request::id).sorted().toArray();
        for (int i = 0; i <= ids.length; i++) {
            if (i < ids.length
                    ? ids[i] != i + 1
                    : connections.open().withId(i + 1).isPresent()) {
                throw new AssertionError("request " + (i + 1) + " was not reported once");
            }
        }
        return !requests.isEmpty() && events.stream().noneMatch(Event.Lost.class::isInstance);
    }

    private static Transfer transfer(int flags, long offset, byte[] bytes, long nanos) {
        int chunk = Abi.Transfer.BYTES;
        ByteBuffer record = ByteBuffer.allocate(chunk + Abi.Chunk.BYTES + bytes.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(Abi.Transfer.BEGAN, nanos)
                .putLong(Abi.Transfer.ENDED, nanos)
                .putLong(Abi.Transfer.OFFSET, offset)
                .putLong(Abi.Transfer.SIZE, bytes.length)
                .putChar(Abi.Transfer.FLAGS, (char)
                        ((flags & WRITTEN) | ((flags & DATAGRAM) == 0 ? 0 : Abi.TRANSFER_DATAGRAM)))
                .putLong(chunk + Abi.Chunk.ADDRESS, offset)
                .putChar(chunk + Abi.Chunk.SIZE, (char) bytes.length)
                .put(chunk + Abi.Chunk.BYTES, bytes);
        return Transfer.of(
                record, 0, (flags & HOLE) == 0 ? record.limit() : chunk, new Origin(nanos, 1, 1, "fuzzed", 0));
    }
}
