package dev.dowse.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.e2e.fuzz.Fuzzer;
import dev.dowse.e2e.support.Trace;
import dev.dowse.event.stream.EventSink;
import dev.dowse.output.json.JsonSink;
import dev.dowse.output.records.RecordSink;
import dev.dowse.output.text.TextOptions;
import dev.dowse.output.text.TextSink;
import dev.dowse.request.Request;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.List;

/** A syscall's record, whose arguments and memory the target chooses. It has to give one line of text, and one of JSON. */
public final class RecordFuzzer implements Fuzzer {
    private static final int BLOCK = 160;

    @Override
    public List<byte[]> seeds() {
        return SyscallTable.get().entries().stream()
                .filter(entry -> entry.id() < Abi.COMPAT_BASE || entry.id() % 16 == 0)
                .map(entry -> recordOf(entry.id()))
                .toList();
    }

    /** Each argument is a small number, which serves as a size, and as the address of memory that is full of others. */
    private static byte[] recordOf(int id) {
        ByteBuffer record = ByteBuffer.allocate(Abi.Span.BYTES + 13 * (Abi.Chunk.BYTES + BLOCK))
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(Abi.Span.ID, id)
                .putLong(Abi.Span.RESULT, 24)
                .position(Abi.Span.BYTES);
        for (int i = 0; i < 6; i++) {
            record.putLong(Abi.Span.ARGS + i * Long.BYTES, addressOf(i));
            addChunk(record, addressOf(i), Abi.CHUNK_ENTRY);
            addChunk(record, addressOf(i), Abi.CHUNK_EXIT);
        }
        addChunk(record, addressOf(0), Abi.CHUNK_DESCRIPTOR);
        return record.array();
    }

    private static long addressOf(int index) {
        return new long[] {1, 2, 16, 24, 32, 110}[index % 6];
    }

    private static void addChunk(ByteBuffer record, long address, int kind) {
        record.putLong(address).putChar((char) BLOCK).put((byte) kind).put((byte) 0);
        for (int word = 0; word < BLOCK / Long.BYTES; word++) {
            record.putLong(addressOf(word + (int) address + kind));
        }
    }

    @Override
    public boolean hasOffsets() {
        return true;
    }

    @Override
    public boolean accepts(byte[] input) throws IOException {
        if (input.length < Abi.Span.BYTES) {
            return false;
        }
        ByteBuffer record = ByteBuffer.wrap(input.clone()).order(ByteOrder.LITTLE_ENDIAN);
        // The target has no say in these. A pending call would have its arguments fetched from a real process.
        record.putLong(Abi.Header.TIME, 2).putLong(Abi.Span.START, 1).put(Abi.Span.OUTCOME, (byte)
                Abi.OUTCOME_RETURNED);
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        ByteArrayOutputStream json = new ByteArrayOutputStream();
        ThreadState thread = new ThreadState(1, new WholeNames());
        SyscallView view = new SyscallView(32);
        for (EventSink sink : List.of(
                new RecordSink(_ -> {}),
                new TextSink(text, new TextOptions(false, 0, false, 0, false, Request.Grouping.TOGETHER)),
                new JsonSink(json, false))) {
            sink.start(new EventSink.Start(0, Instant.EPOCH, 0));
            view.point(record, 0, input.length, thread);
            sink.span(view);
            view.done();
            sink.flush();
        }
        assertThat(text.toString(UTF_8)).hasLineCount(1);
        assertThat(text.toString(UTF_8) + json.toString(UTF_8)).doesNotContainPattern("[\\p{Cc}&&[^\\n]]");
        assertThat(json.toString(UTF_8).lines().map(Trace::parse)).hasSize(2);
        return true;
    }
}
