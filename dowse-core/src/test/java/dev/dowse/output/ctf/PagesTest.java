package dev.dowse.output.ctf;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.event.Value;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Events and declarations of any size, wherever in a page they begin. */
class PagesTest {
    @TempDir
    Path parent;

    private static MadeSpan span(int number, Map<String, Value> values) {
        long nanos = Recordings.START + number * 1000L;
        return MadeSpan.syscall("write", 10, nanos, nanos + 500, values);
    }

    @Test
    void noHeaderLiesInTwoPages() throws Exception {
        Path folder = parent.resolve("r");
        SplittableRandom random = new SplittableRandom(1);
        List<MadeSpan> spans = new ArrayList<>();
        try (RecordingSink sink = Recordings.sink(folder, Bounds.UNBOUNDED)) {
            for (int i = 0; i < 3000; i++) {
                spans.add(span(i, Map.of("text", new Value.Text("x".repeat(random.nextInt(1 << random.nextInt(15)))))));
                sink.span(spans.getLast());
                if (random.nextBoolean()) {
                    sink.flush();
                }
            }
            sink.end(sink.totals());
        }
        assertThat(Recordings.read(folder)).isEqualTo(Recordings.live(spans));

        byte[] bytes = Files.readAllBytes(folder.resolve("stream_0"));
        ByteBuffer stream = Layout.allocate(bytes.length).put(bytes);
        for (int at = 0; at < bytes.length; at += stream.getInt(at + Layout.BITS_AT) / Byte.SIZE) {
            assertThat(Layout.restOfPage(at)).isGreaterThanOrEqualTo(Layout.PACKET_HEADER);
        }
    }

    @Test
    void declarationsOfSeveralPagesComeBetweenOthers() throws Exception {
        Path folder = parent.resolve("r");
        List<MadeSpan> spans = new ArrayList<>();
        try (RecordingSink sink = Recordings.sink(folder, Bounds.UNBOUNDED)) {
            for (int count : List.of(1, 400, 2, 3000, 3, 401)) {
                Map<String, Value> values = new LinkedHashMap<>();
                while (values.size() < count) {
                    values.put("value" + values.size(), new Value.Signed(count));
                }
                spans.add(span(spans.size(), values));
                sink.span(spans.getLast());
                sink.flush();
            }
            sink.end(sink.totals());
        }
        assertThat(Recordings.read(folder)).isEqualTo(Recordings.live(spans));
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder(Layout.METADATA, "stream_0");
    }
}
