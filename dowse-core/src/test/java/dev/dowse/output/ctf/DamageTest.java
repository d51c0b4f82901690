package dev.dowse.output.ctf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.Output;
import dev.dowse.Recording;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Value;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No bytes make the reader fail in any way but its own, and all before them is delivered. */
class DamageTest {
    private static final List<MadeSpan> WRITES = Recordings.writes(60);

    @TempDir
    Path parent;

    /** With many packets in each of its streams. */
    private Path write(List<?> items) throws IOException {
        Path folder = parent.resolve("r");
        try (RecordingSink sink = Recordings.sink(folder, Bounds.UNBOUNDED)) {
            for (int i = 0; i < items.size(); i += 10) {
                Recordings.give(items.subList(i, Math.min(i + 10, items.size())), sink);
                sink.flush();
            }
            sink.end(sink.totals());
        }
        return folder;
    }

    private static void edit(Path folder, UnaryOperator<String> change) throws IOException {
        Path metadata = folder.resolve(Layout.METADATA);
        Files.writeString(metadata, change.apply(Files.readString(metadata)));
    }

    /** Checks that there are the first of the writes and then a gap. Gives how many, and what was said. */
    private static Map.Entry<Integer, String> startOfWrites(Path folder) throws Exception {
        List<Event> events = new ArrayList<>();
        String said;
        try {
            Recording.open(folder).forEach(Recordings.ALL, events::add);
            said = ((Event.Notice) events.removeLast()).message();
        } catch (Recording.DamagedException e) {
            said = String.valueOf(e.getMessage());
        }
        events.removeIf(Event.Notice.class::isInstance);
        assertThat(events.removeLast()).isInstanceOf(Event.Lost.class);
        assertThat(events).isEqualTo(Recordings.live(WRITES.subList(0, events.size())));
        return Map.entry(events.size(), said);
    }

    @ParameterizedTest
    @CsvSource({"stream_0, was cut short", "stream_1, is damaged: a stream's file is missing or incomplete"})
    void aStreamThatEndsAnywhere(String name, String message) throws Exception {
        Path folder = write(WRITES);
        byte[] whole = Files.readAllBytes(folder.resolve(name));
        Set<Integer> counts = new HashSet<>();
        for (int length = 0; length < whole.length; length += 29) {
            Files.write(folder.resolve(name), Arrays.copyOf(whole, length));
            Map.Entry<Integer, String> read = startOfWrites(folder);
            assertThat(read.getValue()).contains(message);
            counts.add(read.getKey());
        }
        assertThat(counts).hasSizeGreaterThan(5);
    }

    @Test
    void anyChangedByteIsNoticed() throws Exception {
        Path folder = write(WRITES);
        byte[] bytes = Files.readAllBytes(folder.resolve("stream_1"));

        for (int at = 0; at < bytes.length; at += at < Layout.PACKET_HEADER ? 1 : 101) {
            bytes[at] ^= 0x10;
            Files.write(folder.resolve("stream_1"), bytes);
            assertThat(startOfWrites(folder).getValue()).contains("is damaged");
            bytes[at] ^= 0x10;
        }
    }

    @Test
    void aWriterThatNeverEnds() throws Exception {
        Path folder = parent.resolve("r");
        List<MadeSpan> writes = Recordings.writes(3000);
        try (RecordingSink sink = Recordings.sink(folder, Bounds.UNBOUNDED)) {
            Recordings.give(writes, sink);
        }
        assertThat(Recordings.read(folder))
                .as("all but the last half second of events, though it was never idle")
                .startsWith(Recordings.live(writes.subList(0, 2500)).toArray(Event[]::new))
                .contains(new Event.Lost("the recording was cut short", OptionalLong.empty()));
    }

    /** Checksums are made right again, as by someone who means harm. */
    @Test
    void hostileBytes() throws Exception {
        Path folder = write(RoundTripTest.EVERY_KIND);
        List<Request> requests = List.of(
                Request.builder()
                        .nesting()
                        .summary(Request.Grouping.BY_THREAD, true)
                        .summaryInterval(Duration.ofSeconds(1))
                        .build(),
                Request.builder().profile().build());
        SplittableRandom random = new SplittableRandom(1);
        int refusals = 0;
        for (int round = 0; round < 800; round++) {
            Path file = folder.resolve(
                    List.of("stream_0", "stream_0", "stream_1", Layout.METADATA).get(round % 4));
            byte[] whole = Files.readAllBytes(file);
            Files.write(file, file.endsWith(Layout.METADATA) ? spoilText(whole, random) : spoilPackets(whole, random));
            try {
                OutputStream nowhere = OutputStream.nullOutputStream();
                Output output = random.nextBoolean() ? Output.text(nowhere).withProcessTree() : Output.json(nowhere);
                Recording.open(folder)
                        .writeTo(
                                requests.get(random.nextInt(2)),
                                output.withHistograms().withNotices(_ -> {}));
            } catch (Recording.DamagedException | RequestException e) {
                refusals++;
            }
            Files.write(file, whole);
        }
        assertThat(refusals).isBetween(80, 720);
    }

    private static byte[] spoilText(byte[] whole, SplittableRandom random) {
        String text = new String(whole, UTF_8);
        List<MatchResult> words = Pattern.compile("\"\\w+\"|\\d+|[\\[\\]{}]")
                .matcher(text)
                .results()
                .toList();
        MatchResult victim = words.get(random.nextInt(words.size()));
        String other = words.get(random.nextInt(words.size())).group();
        return (text.substring(0, victim.start()) + other + text.substring(victim.end())).getBytes(UTF_8);
    }

    private static byte[] spoilPackets(byte[] whole, SplittableRandom random) {
        byte[] bytes = whole.clone();
        for (int at = 0, size; at < bytes.length; at += size) {
            size = Layout.allocate(whole.length).put(whole).getInt(at + Layout.BITS_AT) / Byte.SIZE;
            ByteBuffer packet = Layout.allocate(size).put(whole, at, size);
            if (random.nextInt(3) == 0) {
                packet.put(random.nextInt(Layout.ENDING_AT, size), (byte)
                        (random.nextBoolean() ? random.nextInt(24) : random.nextInt()));
            }
            packet.putInt(Layout.CHECKSUM_AT, Layout.checksum(packet, size)).get(0, bytes, at, size);
        }
        return bytes;
    }

    @Test
    void aNewerVersionIsRefused() throws Exception {
        Path folder = write(WRITES);
        edit(folder, text -> text.replace("dowse_format = 2;", "dowse_format = 3;"));
        assertThatThrownBy(() -> Recording.open(folder))
                .isInstanceOf(RequestException.class)
                .hasMessageEndingWith("has format version 3, and this dowse reads up to version 2; use a newer dowse");
    }

    @Test
    void whatALaterReleaseAddsIsPassedOver() throws Exception {
        Origin origin = new Origin(Recordings.START, 1, 1, "a", 0);
        Value.Struct context = new Value.Struct(new LinkedHashMap<>(Map.of("cgroup", new Value.Text("f"))));
        Event fork = new Event.Fork(origin.withContext(context), 2);
        Path folder = write(List.of(new Event.Sample(origin, 1), new Event.Fork(origin.withInside("f"), 2)));
        edit(
                folder,
                text -> text.replace("\"kind\":\"sample\"", "\"kind\":\"tracepoint\",\"more\":{\"a\":[1]}")
                        .replace("\"inside\"", "\"cgroup\""));
        assertThat(Recordings.read(folder))
                .containsExactly(
                        fork, new Event.Notice("1 event is of a kind that only a newer dowse knows, and is left out"));
    }

    @Test
    void wordsThatAreWrittenAsTheyAreCannotActOnATerminal() throws Exception {
        Path folder =
                write(List.of(MadeSpan.syscall("x", 10, Recordings.START, -1, Map.of("a", new Value.Text("\033[2J")))));
        edit(folder, text -> text.replace("\"a\",\"text\"", "\"a\",\"symbol\""));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Recording.open(folder).writeTo(Recordings.ALL, Output.text(out));
        assertThat(out.toString(UTF_8)).contains("x(a: ?[2J)");
    }
}
