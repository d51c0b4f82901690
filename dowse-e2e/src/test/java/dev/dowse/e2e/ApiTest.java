package dev.dowse.e2e;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dowse.Command;
import dev.dowse.Output;
import dev.dowse.Recorder;
import dev.dowse.Recording;
import dev.dowse.Script;
import dev.dowse.TraceException;
import dev.dowse.Tracer;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.OwnProcess;
import dev.dowse.e2e.support.Runner;
import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Frame;
import dev.dowse.event.MapSnapshot;
import dev.dowse.event.Outcome;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Totals;
import dev.dowse.event.Value;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a Java program can do with the library, in this JVM. */
class ApiTest extends EndToEnd {
    private static final String HANDLE = "call:service:handle";

    private final List<Event> events = new CopyOnWriteArrayList<>();

    private static Request.Builder of(Job target) {
        return Request.builder().target(Target.process(target.pid()));
    }

    private static List<Long> handled(List<Event> all) {
        return all.stream()
                .flatMap(event -> event instanceof Event.Call call ? Stream.of(call) : Stream.empty())
                .map(call -> call.args().get("n").asLong().orElseThrow())
                .toList();
    }

    private static List<Long> range(long from, long to) {
        return LongStream.range(from, to).boxed().toList();
    }

    private static <T> T await(Future<T> result) throws Exception {
        return result.get(Job.PATIENCE.toSeconds(), SECONDS);
    }

    @Test
    void callsAndSyscallsComeAsRecordsWithStacks() throws Exception {
        Job service = start(fixture("service")).ready(1);
        try (Tracer tracer =
                Tracer.attach(of(service).event("lseek," + HANDLE).userStacks().build())) {
            service.type('f').type('q');
            assertThat(tracer.forEach(events::add)).isEqualTo(new Totals(200, 0, 0));
        }
        assertThat(handled(events)).isEqualTo(range(0, 100));
        List<Event> ended = events.stream()
                .filter(event -> !(event instanceof Event.Pending || event instanceof Event.Notice))
                .toList();
        assertThat(ended.getFirst()).isInstanceOfSatisfying(Event.Syscall.class, call -> {
            assertThat(call.name() + call.args() + " = " + call.outcome())
                    .isEqualTo("lseek{fd: -1, offset: 0, whence: SEEK_SET} = -1 EBADF");
            assertThat(call.outcome().durationNanos()).isPresent();
        });
        assertThat(ended.get(1)).isInstanceOfSatisfying(Event.Call.class, call -> {
            assertThat(((Outcome.Returned) call.outcome()).result()).isEqualTo(new Value.Signed(1));
            assertThat(call.origin().stack().orElseThrow().frames())
                    .map(Frame::label)
                    .startsWith("handle", "main");
        });
        assertThat(ended.getLast()).isInstanceOf(Event.Exit.class);
    }

    @Test
    void probesComeAndGoBesideAnotherTracer() throws Exception {
        Job service = start(fixture("service")).ready(1);
        List<Event> throughout = new CopyOnWriteArrayList<>();
        try (Tracer changing = Tracer.attach(of(service).event("none").build());
                Tracer steady = Tracer.attach(of(service).event(HANDLE).build())) {
            List<Future<Totals>> ends = List.of(changing.listen(events::add), steady.listen(throughout::add));
            service.type('f').ready(2);
            try (Tracer.Addition _ = changing.add(HANDLE)) {
                service.type('f').ready(3);
            }
            service.type('f').type('q');
            assertThat(List.of(await(ends.getFirst()), await(ends.getLast())))
                    .containsExactly(new Totals(100, 0, 0), new Totals(300, 0, 0));
        }
        assertThat(handled(events)).isEqualTo(range(100, 200));
        assertThat(handled(throughout)).isEqualTo(range(0, 300));
    }

    @Test
    void aSummaryEndsWhenTracingStops() throws Exception {
        Job service = start(fixture("service")).ready(1);
        Request request = of(service)
                .event(HANDLE)
                .summary(Request.Grouping.TOGETHER, false)
                .build();
        try (Tracer tracer = Tracer.attach(request)) {
            long before = System.nanoTime();
            tracer.stop();
            long after = System.nanoTime();
            assertThat(tracer.summary().endNanos()).isBetween(before, after);
        }
    }

    @Test
    void aSummaryOfACommand() throws Exception {
        Request request = Request.builder()
                .event("getppid")
                .summary(Request.Grouping.TOGETHER, false)
                .build();
        try (Command loop = Command.of(fixture("loop"), "1234");
                Tracer tracer = Tracer.launch(request, loop)) {
            assertThatThrownBy(tracer::profile)
                    .isInstanceOf(RequestException.class)
                    .hasMessageContaining("profile()");
            assertThat(tracer.summary().rows()).map(SummaryRow::count).containsExactly(1234L);
            assertThat(loop.waitFor()).isZero();
            assertThatIllegalStateException().isThrownBy(tracer::summary).withMessageContaining("only once");
        }
    }

    @Test
    void aProfileOfAProcess() throws Exception {
        Job service = start(fixture("service")).ready(1);
        try (Tracer tracer = Tracer.attach(
                of(service).profile().summaryInterval(Duration.ofMillis(100)).build())) {
            service.type('s').type('q');
            assertThat(tracer.profile().threads().getFirst().rows())
                    .filteredOn(row -> row.activity() == Activity.SLEEPING)
                    .anyMatch(row -> row.stack().toString().contains("usleep < handle < main"));
        }
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void aWaitIsSharedAmongTheIntervalsThatItLastsFor() throws Exception {
        Job service = start(fixture("service")).ready(1);
        Request request = of(service)
                .profile()
                .summaryInterval(Duration.ofMillis(100))
                .longWaits(Duration.ofMillis(200))
                .build();
        BlockingQueue<Event.Profile> coming = new LinkedBlockingQueue<>();
        List<Event.Profile> intervals = new ArrayList<>();
        try (Tracer tracer = Tracer.attach(request)) {
            Future<Totals> end = tracer.listen(event -> {
                var _ = event instanceof Event.Profile interval ? coming.add(interval) : events.add(event);
            });
            while (intervals.size() < 4) {
                intervals.add(coming.take());
            }
            // The one wait so far has not ended.
            assertThat(intervals)
                    .allMatch(interval -> interval.threads().getFirst().nanos(Activity.SLEEPING) > 0);
            assertThat(events).noneMatch(Event.OffCpu.class::isInstance);
            service.type('s').ready(2);
            tracer.stop();
            end.get();
        }
        coming.drainTo(intervals);
        assertThat(intervals.stream().skip(1).map(Event.Profile::startNanos))
                .isEqualTo(intervals.stream()
                        .map(Event.Profile::endNanos)
                        .limit(intervals.size() - 1)
                        .toList());
        long whole = intervals.getLast().endNanos() - intervals.getFirst().startNanos();
        List<ThreadProfile> threads = intervals.stream()
                .flatMap(interval -> interval.threads().stream())
                .toList();
        assertThat(threads.stream().mapToLong(ThreadProfile::nanos).sum()).isCloseTo(whole, withinPercentage(1));
        assertThat(threads.stream()
                        .flatMap(thread -> thread.rows().stream())
                        .filter(row -> row.activity() == Activity.SLEEPING
                                && row.stack().toString().contains("usleep"))
                        .mapToLong(ThreadProfile.Row::count)
                        .sum())
                .isOne();
        assertThat(events)
                .filteredOn(event -> event instanceof Event.OffCpu wait
                        && wait.origin().stack().toString().contains("usleep")
                        && wait.durationNanos() >= 250_000_000)
                .hasSize(1);
    }

    @Test
    void aRecordingIsALazyStream() throws Exception {
        Path capture = folder.resolve("capture");
        try (Command loop = Command.of(fixture("loop"), "50000");
                Tracer tracer = Tracer.launch(Request.builder().event("getppid").build(), loop)) {
            assertThat(tracer.recordTo(Recorder.to(capture))).isEqualTo(new Totals(50_000, 0, 0));
        }
        List<Double> progress = new ArrayList<>();
        Recording recording = Recording.open(capture).withProgress(progress::add);
        try (Stream<Event> all = recording.events()) {
            assertThat(all.filter(Event.Syscall.class::isInstance).limit(3)).hasSize(3);
        }
        assertThat(progress).isEmpty();
        assertThat(OwnProcess.descriptors()).noneMatch(file -> file.startsWith(capture.toString()));

        List<Event> pushed = new ArrayList<>();
        recording.forEach(Request.builder().build(), pushed::add);
        assertThat(recording.events().toList()).isEqualTo(pushed).hasSizeGreaterThan(50_000);
    }

    @Test
    void failuresHaveTypesAndErrorNumbers() throws Exception {
        assertThatThrownBy(() -> Command.of("./nothing"))
                .isInstanceOfSatisfying(
                        TraceException.CommandFailed.class,
                        e -> assertThat(e.errno()).isEqualTo(2));
        assertThatThrownBy(() -> Command.of("/etc/passwd"))
                .isInstanceOfSatisfying(
                        TraceException.CommandFailed.class,
                        e -> assertThat(e.errno()).isEqualTo(13));
        Request wrong = of(start(fixture("service")).ready(1))
                .event("call:service:handel")
                .build();
        assertThatThrownBy(() -> Tracer.attach(wrong))
                .isInstanceOf(RequestException.class)
                .hasMessageContaining("did you mean 'handle'");
    }

    @Test
    void anOutputOfOnesOwnGetsTheStartEveryEventAndTheTotals() throws Exception {
        List<String> lines = new ArrayList<>();
        Output own = Output.of(new Output.Writer() {
            @Override
            public void start(long timeNanos, Instant wallTime) {
                lines.add("start");
            }

            @Override
            public void write(Event event) {
                lines.add(
                        switch (event) {
                            case Event.Span span -> span.name();
                            case Event.Described other ->
                                other.type().label() + " " + other.fields().get("code");
                            default -> event.toString();
                        });
            }

            @Override
            public void end(Totals totals) {
                lines.add(totals.delivered() + " delivered");
            }
        });
        try (Command loop = Command.of(fixture("loop"), "2");
                Tracer tracer = Tracer.launch(Request.builder().event("getppid").build(), loop)) {
            tracer.writeTo(own);
        }
        assertThat(lines).startsWith("start").endsWith("getppid", "getppid", "exit 0", "2 delivered");
    }

    @Test
    void aScriptsMapsComeAsValues() throws Exception {
        Script script = Script.parse("maps", """
            BEGIN { @early = -1; print(@early); @early = -2; @names["a\\nb", "\\xff"] = count(); }
            tracepoint:syscalls:sys_enter_getppid { @calls[comm] = count(); @sizes = hist(5); @all = stats(3); }
            """, List.of());
        List<MapSnapshot> maps = new ArrayList<>();
        try (Command loop = Command.of(fixture("loop"), "7");
                Script.Running running = script.launch(Request.builder().build(), loop)) {
            running.forEachMap(maps::add);
        }
        assertThat(maps)
                .map(MapSnapshot::name)
                .containsExactly("@early", "@all", "@calls", "@early", "@names", "@sizes");
        List<MapSnapshot.Entry> entries =
                maps.stream().map(map -> map.entries().getFirst()).toList();
        assertThat(entries.get(0).value()).isEqualTo(new Value.Signed(-1));
        assertThat(entries.get(1).value()).hasToString("{count: 7, average: 3, total: 21}");
        assertThat(entries.get(2))
                .isEqualTo(new MapSnapshot.Entry(List.of(new Value.Text("loop")), new Value.Unsigned(7), List.of()));
        assertThat(entries.get(3).value()).isEqualTo(new Value.Signed(-2));
        assertThat(entries.get(4).key()).containsExactly(new Value.Text("a\nb"), new Value.Bytes("ff"));
        assertThat(entries.get(5).buckets())
                .containsExactly(new MapSnapshot.Bucket(
                        Optional.of(BigInteger.valueOf(4)), Optional.of(BigInteger.valueOf(7)), 7));
    }
}
