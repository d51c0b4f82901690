package dev.dowse.output.html;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Totals;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.EventSink;
import dev.dowse.output.text.ValueText;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.InflaterInputStream;
import org.junit.jupiter.api.Test;

class HtmlSinkTest {
    private static final Pattern CHUNK = Pattern.compile("class=\"chunk\">([^.]*)\\.</script>");

    /** The page's records, as JSON. */
    private static String records(Stream<Event> events) throws IOException {
        ByteArrayOutputStream page = new ByteArrayOutputStream();
        HtmlSink sink = new HtmlSink(page, new TextForms(ValueText::of, _ -> false));
        sink.start(new EventSink.Start(0, Instant.EPOCH, 0));
        for (Event event : events.toList()) {
            sink.event(event);
        }
        sink.end(new Totals(0, 0, 0));
        ByteArrayOutputStream json = new ByteArrayOutputStream();
        for (Matcher chunk = CHUNK.matcher(page.toString(UTF_8)); chunk.find(); ) {
            new InflaterInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(chunk.group(1))))
                    .transferTo(json);
        }
        return json.toString(UTF_8);
    }

    private static Stream<MatchResult> find(String pattern, String records) {
        return Pattern.compile(pattern).matcher(records).results();
    }

    private static long nanosInPaths(String records) {
        return find("\\[\"path\",\\d+,\"\\w+\",\\d+,(\\d+)", records)
                .mapToLong(path -> Long.parseLong(path.group(1)))
                .sum();
    }

    private static Event wait(int tid, String awaited) {
        Wait cause = new Wait(Activity.SLEEPING, Optional.of("read"), Optional.of(awaited), Optional.empty());
        return new Event.OffCpu(new Origin(10, 1, tid, "t", 0), cause, 100, 0);
    }

    @Test
    void threadsBeyondALimitShareOneAndNoTimeIsDropped() throws IOException {
        String records = records(IntStream.rangeClosed(1, 25_000).mapToObj(tid -> wait(tid, "pipe")));
        assertThat(find("\\[\"thread\"", records).count()).isEqualTo(40_001);
        assertThat(nanosInPaths(records)).isEqualTo(25_000 * 100);
    }

    @Test
    void pathsBeyondALimitShareOneAndNoTimeIsDropped() throws IOException {
        String records = records(IntStream.range(0, 140_000).mapToObj(socket -> wait(1, "socket " + socket)));
        assertThat(find("\\[\"path\"", records).count()).isEqualTo((1 << 17) + 1);
        assertThat(nanosInPaths(records)).isEqualTo(140_000 * 100);
    }

    @Test
    void aWaitThatIsAlsoInTheProfileCountsOnce() throws IOException {
        Stack stack = new Stack(List.of(), Optional.empty(), List.of());
        ThreadProfile.Row row = new ThreadProfile.Row(Activity.SLEEPING, stack, Wait.NONE, Optional.empty(), 2, 130);
        Event profile = new Event.Profile(
                0, 200, List.of(new ThreadProfile(1, 1, "t", Optional.empty(), Optional.empty(), 1, List.of(row))));
        assertThat(nanosInPaths(records(Stream.of(wait(1, "pipe"), profile)))).isEqualTo(130);
    }

    @Test
    void lossesAreAddedUpByReason() throws IOException {
        assertThat(records(Stream.of(
                        new Event.Lost("full", OptionalLong.of(2)),
                        new Event.Lost("late", OptionalLong.empty()),
                        new Event.Lost("full", OptionalLong.of(3)))))
                .contains("[\"5 events lost: full\",\"1 gap of unknown size: late\"]");
    }

    @Test
    void aLongValueIsCutBetweenCharacters() {
        String clef = Character.toString(0x1d11e);
        assertThat(Timeline.bounded(clef.repeat(5000))).matches("(" + clef + "){999} \\[cut for this page]");
    }
}
