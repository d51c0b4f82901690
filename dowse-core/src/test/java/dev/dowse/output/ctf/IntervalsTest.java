package dev.dowse.output.ctf;

import static dev.dowse.output.ctf.Bounds.NONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.Recording;
import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Totals;
import dev.dowse.event.Wait;
import dev.dowse.event.Workload;
import dev.dowse.event.stream.EventSink;
import dev.dowse.request.Request;
import dev.dowse.request.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Recordings that hold a profile of each interval. */
class IntervalsTest {
    private static final long SECOND = 1_000_000_000;
    private static final Instant NIGHT = Instant.parse("2026-01-02T03:00:00Z");
    private static final Bounds BY_MINUTE = new Bounds(NONE, NONE, 60 * SECOND, Bounds.Kept.ALL);
    private static final Event.Lost LOSS = new Event.Lost("the buffer was full", OptionalLong.of(3));
    private static final Workload CART = new Workload(
            Optional.empty(),
            Optional.of(new Workload.Container("app", "c0ffee42", Optional.of("shop:1"), "containerd")),
            Optional.of(new Workload.Pod("shop", "cart-0", "uid")));

    @TempDir
    Path folder;

    /** In each interval one thread runs a function that has its number, and another sleeps. */
    private static Event.Profile interval(long start, int number) {
        Wait read = new Wait(Activity.SLEEPING, Optional.of("read"), Optional.of("/dev/tty"), Optional.empty());
        return new Event.Profile(
                start,
                start + 10 * SECOND,
                List.of(
                        thread(1, CART, Activity.RUNNING, Wait.NONE, "f" + number),
                        thread(2, Workload.NONE, Activity.SLEEPING, read, "idle")));
    }

    private static ThreadProfile thread(int id, Workload workload, Activity activity, Wait cause, String function) {
        ThreadProfile.Row row = new ThreadProfile.Row(
                activity, Recordings.stack(function, "main"), cause, Optional.empty(), 7, 10 * SECOND);
        return new ThreadProfile(id, id, "t" + id, Optional.of("a title"), Optional.of(workload), 1, List.of(row));
    }

    /** Adds five minutes, as a trace would that began at this time of day and this time since the boot. */
    private void record(Instant wallTime, long uptime, int firstNumber, Bounds bounds) throws IOException {
        PieceSink.Trace trace = new PieceSink.Trace(
                EnumSet.of(Description.Content.PROFILES, Description.Content.ON_CPU, Description.Content.OFF_CPU),
                _ -> {},
                () -> uptime + Duration.between(wallTime, Instant.now()).toNanos());
        try (RecordingSink sink =
                new RecordingSink(new Folder(folder, Folder.Existing.CONTINUE, Optional.empty()), bounds, trace)) {
            sink.start(new EventSink.Start(uptime, wallTime, 0));
            for (int i = 0; i < 30; i++) {
                if (i == 18) {
                    sink.event(LOSS);
                }
                sink.event(interval(uptime + i * 10L * SECOND, firstNumber + i));
            }
            sink.end(sink.totals());
        }
    }

    private List<Event> minute(long since, Request.Builder request) throws Exception {
        Instant from = NIGHT.plus(Duration.ofMinutes(since));
        return Recordings.read(
                Recording.open(folder).from(from).to(from.plusSeconds(60)),
                request.profile().build());
    }

    private static List<String> functions(List<Event> events) {
        return ((Event.Profile) events.getLast())
                .threads().stream()
                        .flatMap(thread -> thread.rows().stream())
                        .map(row -> row.stack().frames().getFirst().label())
                        .toList();
    }

    private static List<String> numbered(int from, int to) {
        return IntStream.range(from, to).mapToObj(number -> "f" + number).toList();
    }

    @Test
    void eachIntervalIsReadAsItWasWritten() throws Exception {
        record(NIGHT, SECOND, 0, Bounds.UNBOUNDED);
        assertThat(Recordings.read(folder))
                .filteredOn(Event.Profile.class::isInstance)
                .isEqualTo(IntStream.range(0, 30)
                        .mapToObj(i -> interval(SECOND + i * 10L * SECOND, i))
                        .toList());
    }

    @Test
    void theTotalsAreOfWaitsAndSamples() throws Exception {
        record(NIGHT, SECOND, 0, BY_MINUTE);
        assertThat(Recording.open(folder).forEach(Request.builder().profile().build(), _ -> {}))
                .isEqualTo(new Totals(30 * 2 * 7, 3, 0));
    }

    @Test
    void aMinuteIsReadFromItsOwnPiecesWithItsOwnLosses() throws Exception {
        record(NIGHT, SECOND, 0, BY_MINUTE);
        for (String unread : List.of("piece-000001", "piece-000006")) {
            Files.writeString(folder.resolve(unread).resolve("stream_0"), "damage ".repeat(100));
        }
        List<Event> calm = minute(2, Request.builder().onCpu());
        assertThat(functions(calm)).containsExactlyInAnyOrderElementsOf(numbered(12, 18));
        assertThat(calm).doesNotContain(LOSS);
        List<Event> lossy = minute(3, Request.builder().offCpu());
        assertThat(lossy).contains(LOSS);
        assertThat(((Event.Profile) lossy.getLast()).threads().stream().map(ThreadProfile::nanos))
                .containsExactly(60 * SECOND);
        assertThatThrownBy(() -> minute(0, Request.builder())).isInstanceOf(Recording.DamagedException.class);
    }

    @Test
    void itGoesOnAfterTheMachineHasRestarted() throws Exception {
        record(NIGHT, 9000 * SECOND, 0, BY_MINUTE);
        record(NIGHT.plus(Duration.ofMinutes(10)), SECOND, 100, BY_MINUTE);
        assertThat(functions(minute(1, Request.builder().onCpu())))
                .containsExactlyInAnyOrderElementsOf(numbered(6, 12));
        assertThat(functions(minute(11, Request.builder().onCpu())))
                .containsExactlyInAnyOrderElementsOf(numbered(106, 112));
        assertThat(Recordings.read(folder).getLast().toString())
                .containsPattern("of which (299|300) s were not recorded");
        assertThat(minute(7, Request.builder()))
                .containsExactly(new Event.Notice("the recording has no profile of that time"));
    }

    @Test
    void threadsAreSelectedByTheirWorkloadAndRowsByTheirStacks() throws Exception {
        record(NIGHT, SECOND, 0, BY_MINUTE);
        for (Target target : List.of(
                Target.pod("cart-0"), Target.pod("shop/cart-0"), Target.container("app"), Target.container("c0ffee"))) {
            assertThat(functions(minute(1, Request.builder().target(target).focus("f1|idle"))))
                    .containsExactlyInAnyOrder("f10", "f11");
        }
        List<Event> none = minute(1, Request.builder().target(Target.pod("other/cart-0")));
        assertThat(functions(none)).isEmpty();
        assertThat(none.toString()).contains("there are shop/cart-0");
    }

    @Test
    void piecesAreRemovedByTheirAge() throws Exception {
        record(NIGHT, SECOND, 0, BY_MINUTE);
        for (Path piece : Folder.pieces(folder).subList(0, 2)) {
            Files.setLastModifiedTime(
                    piece.resolve("stream_0"), FileTime.from(Instant.now().minus(Duration.ofDays(2))));
        }
        Bounds.Kept aDay = new Bounds.Kept(NONE, NONE, Duration.ofDays(1).toNanos());
        record(NIGHT.plusSeconds(600), 601 * SECOND, 100, new Bounds(NONE, NONE, 60 * SECOND, aDay));
        assertThat(Folder.pieces(folder).getFirst()).hasFileName("piece-000003");
    }
}
