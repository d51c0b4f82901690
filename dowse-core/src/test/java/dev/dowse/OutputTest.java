package dev.dowse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.Totals;
import dev.dowse.event.Value;
import dev.dowse.event.stream.EventSink;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class OutputTest {
    private static final Origin ORIGIN = new Origin(3_001_500, 7, 8, "a\033b", 1);

    private static List<String> write(Function<OutputStream, Output> format, Event... events) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        EventSink sink = format.apply(bytes).open();
        sink.start(new EventSink.Start(1_000_000, Instant.EPOCH, 0));
        for (Event event : events) {
            sink.event(event);
        }
        sink.end(new Totals(5, 2, 1));
        return bytes.toString(UTF_8).lines().toList();
    }

    private static Event signal(Value value) {
        return new Event.Signal(ORIGIN, "SIGX", new Value.Struct(new LinkedHashMap<>(Map.of("v", value))));
    }

    private static final Value EVERY_KIND = new Value.Array(List.of(
            new Value.Signed(Long.MIN_VALUE),
            new Value.Unsigned(-1),
            new Value.Pointer(0),
            new Value.Text("\"\\\né" + Character.toString(0x202e)),
            new Value.Cut(new Value.Bytes("ff00")),
            new Value.Cut(new Value.Array(List.of(new Value.Symbol("A|B")))),
            new Value.Unavailable("why")));

    @Test
    void text() throws IOException {
        assertThat(write(Output::text, signal(EVERY_KIND), new Event.Lost("reason", OptionalLong.of(2))))
                .containsExactly(
                        "     2.002 (         ): a\\x1bb/8 --- SIGX {v: [-9223372036854775808, 18446744073709551615, NULL,"
                                + " \"\\\"\\\\\\né\\xe2\\x80\\xae\", \"\\xff\\x00\"..., [A|B, ...], <why>]} ---",
                        "*** LOST 2 events: reason",
                        "dowse: 5 events delivered, 2 lost, 1 gap of unknown size");
    }

    @Test
    void json() throws IOException {
        assertThat(write(Output::json, signal(EVERY_KIND)))
                .containsExactly(
                        "{\"kind\":\"start\",\"schema\":1,\"time_ns\":1000000,\"wall_time\":\"1970-01-01T00:00:00Z\"}",
                        "{\"kind\":\"signal\",\"time_ns\":3001500,\"pid\":7,\"tid\":8,\"comm\":\"a\\u001Bb\",\"cpu\":1,"
                                + "\"name\":\"SIGX\",\"info\":{\"v\":[-9223372036854775808,18446744073709551615,\"0x0\","
                                + "\"\\\"\\\\\\né" + Character.toString(0x202e) + "\",{\"@cut\":{\"@hex\":\"ff00\"}},"
                                + "{\"@cut\":[\"A|B\"]},{\"@unavailable\":\"why\"}]}}",
                        "{\"kind\":\"totals\",\"delivered\":5,\"lost\":2,\"gaps\":1}");
    }

    @Test
    void aSummaryThatDoesNotFitAddsUpTheRest() throws IOException {
        List<SummaryRow> rows = LongStream.of(999_600, 1500, 20)
                .mapToObj(nanos -> new SummaryRow(
                        "call" + nanos,
                        Optional.empty(),
                        Optional.empty(),
                        Optional.empty(),
                        Optional.empty(),
                        Optional.empty(),
                        Optional.empty(),
                        4,
                        new LinkedHashMap<>(Map.of("EIO", 1L)),
                        Optional.of(new SummaryRow.Times(nanos, 7, 1234, 12_345, 123_456, 2_000_000_000, 0, List.of())),
                        OptionalLong.empty()))
                .toList();
        assertThat(write(out -> Output.text(out).withSummaryRows(1), new Event.Summary(0, 1_000_000_000, true, rows)))
                .containsSubsequence(
                        "Summary of 1.00 s:",
                        "  name        count  errors    total   min     mean      p50     p99     max",
                        "  call999600      4       1  1.00 ms  7 ns  1.23 us  12.3 us  123 us  2.00 s  EIO 1",
                        "  and 2 more rows: count 8, errors 2, total 1.52 us (a larger withSummaryRows(...) gets them all)");
    }

    @Test
    void aNoticeIsNoPartOfTheOutput() throws IOException {
        List<String> notices = new ArrayList<>();
        assertThat(write(out -> Output.json(out).withNotices(notices::add), new Event.Notice("hint")))
                .hasSize(2);
        assertThat(notices).containsExactly("hint");
    }
}
