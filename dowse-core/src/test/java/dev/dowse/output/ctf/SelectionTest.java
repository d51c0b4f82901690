package dev.dowse.output.ctf;

import static dev.dowse.output.ctf.Recordings.START;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.Recording;
import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Value;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.SpanView;
import dev.dowse.request.Request;
import dev.dowse.request.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a request takes of a recording. */
class SelectionTest {
    private static final long MILLI = 1_000_000;

    @TempDir
    Path parent;

    private Recording of(Object... items) throws IOException {
        return Recording.open(Recordings.write(parent.resolve("r"), Bounds.UNBOUNDED, List.of(items)));
    }

    private static MadeSpan span(SpanView.Kind kind, String name, int tid, long from, long to) {
        return new MadeSpan(
                kind, name, tid, START + from * MILLI, START + to * MILLI, new Value.Struct(new TreeMap<>()), null);
    }

    private static List<String> names(Recording recording, Request.Builder request) throws Exception {
        return Recordings.read(recording, request.build()).stream()
                .map(event -> switch (event) {
                    case Event.Syscall call -> call.name();
                    case Event.Call call -> call.name();
                    case Event.Probe probe -> probe.name();
                    default -> event.getClass().getSimpleName();
                })
                .toList();
    }

    @Test
    void byEachCriterion() throws Exception {
        Recording all = of(
                span(SpanView.Kind.SYSCALL, "access", 11, 1, 2),
                span(SpanView.Kind.SYSCALL, "syscall_900", 12, 3, 4),
                span(SpanView.Kind.PROBE, "app:ready", 21, 5, 5),
                span(SpanView.Kind.CALL, "ns::serve", 21, 0, 9));
        assertThat(names(all.from(Duration.ofMillis(4)).to(Duration.ofMillis(4)), Request.builder()))
                .containsExactly("syscall_900", "ns::serve");
        assertThat(names(all, Request.builder().target(Target.process(10)))).containsExactly("access", "syscall_900");
        assertThat(names(all, Request.builder().target(new Target.Running(Set.of(), Set.of(12)))))
                .containsExactly("syscall_900");
        assertThat(names(all, Request.builder().comms(List.of("thread 11")))).containsExactly("access");
        assertThat(names(all, Request.builder().event("%file"))).containsExactly("access");
        assertThat(names(all, Request.builder().event("!access"))).containsExactly("syscall_900");
        assertThat(names(all, Request.builder().event("call:libx:ser*,usdt:/lib/libx.so.1:app:ready")))
                .containsExactly("app:ready", "ns::serve");
        assertThat(names(all, Request.builder().event("uprobe:libx:serve"))).containsExactly("Notice");
        assertThat(names(all, Request.builder().event("all").errors(List.of("enoent"))))
                .containsExactly("access");
        assertThat(names(all, Request.builder().minDuration(Duration.ofMillis(2))))
                .containsExactly("app:ready", "ns::serve");
        assertThat(names(all, Request.builder().maxEvents(1))).containsExactly("access");
    }

    @Test
    void intervalsAddUpToTheWholeAndSilenceIsOneOfThem() throws Exception {
        Recording recording = of(
                span(SpanView.Kind.SYSCALL, "read", 11, 10, 20),
                span(SpanView.Kind.SYSCALL, "read", 11, 50, 150),
                span(SpanView.Kind.SYSCALL, "read", 11, 910, 950));
        Request request = Request.builder()
                .summary(Request.Grouping.TOGETHER, false)
                .summaryInterval(Duration.ofMillis(100))
                .build();
        assertThat(Recordings.read(recording, request).stream()
                        .map(Event.Summary.class::cast)
                        .map(summary -> (summary.startNanos() - START) / MILLI + "-"
                                + (summary.endNanos() - START) / MILLI + " "
                                + summary.rows().stream()
                                        .map(row -> row.times().orElseThrow().total() / MILLI)
                                        .toList()))
                .containsExactly("0-100 [10]", "100-200 [100]", "200-900 []", "900-950 [40]", "0-950 [150]");
    }

    @Test
    void aProfileOfPartOfTheTimeHasThatPartOfEachWaitAndNoSums() throws Exception {
        Origin origin = new Origin(START, 1, 1, "a", 0).withStack(Recordings.stack("main"));
        Wait cause = new Wait(Activity.SLEEPING, Optional.empty(), Optional.empty(), Optional.empty());
        Recording recording = of(
                new Event.OffCpu(origin, cause, 10 * MILLI, 4 * MILLI),
                new Event.ShortWaits(origin, cause, 5, MILLI, 0));
        Request request = Request.builder().profile().build();

        List<Event> part = Recordings.read(recording.from(Duration.ofMillis(1)).to(Duration.ofMillis(8)), request);
        assertThat(part.getFirst()).isInstanceOf(Event.Notice.class);
        ThreadProfile thread = ((Event.Profile) part.getLast()).threads().getFirst();
        assertThat(List.of(thread.nanos(Activity.SLEEPING), thread.nanos(Activity.RUNNABLE)))
                .containsExactly(5 * MILLI, 2 * MILLI);
        assertThat(((Event.Profile) Recordings.read(recording, request).getFirst())
                        .threads()
                        .getFirst()
                        .nanos())
                .isEqualTo(11 * MILLI);
    }
}
