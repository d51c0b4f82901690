package dev.dowse.e2e;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.dowse.Output;
import dev.dowse.Recorder;
import dev.dowse.Recording;
import dev.dowse.Script;
import dev.dowse.Tracer;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The library's calls in an awkward order, or at an awkward time: nothing hangs, and nothing goes missing in silence. */
class MisuseTest extends EndToEnd {
    private static final int MANY = 500_000;

    private static Request.Builder of(Job target) {
        return Request.builder().target(Target.process(target.pid()));
    }

    private static <T> Future<T> meanwhile(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread.ofPlatform().daemon().start(task);
        return task;
    }

    private static <T> T await(Future<T> result) throws Exception {
        return result.get(Job.PATIENCE.toSeconds(), SECONDS);
    }

    private static OutputStream callingAtEachWrite(Runnable work) {
        return new OutputStream() {
            @Override
            public void write(int octet) {
                work.run();
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                work.run();
            }
        };
    }

    /** The output holds until the buffers are full, so that closing finds events in the kernel's. */
    private Totals closedWhileBehind(boolean outputGoesOn) throws Exception {
        Job service = start(fixture("service")).ready(1);
        CompletableFuture<Boolean> writing = new CompletableFuture<>();
        CompletableFuture<Boolean> release = new CompletableFuture<>();
        Tracer tracer =
                Tracer.attach(of(service).event("lseek").bufferSize(1 << 20).build());
        Future<Totals> end = meanwhile(() -> tracer.writeTo(Output.json(callingAtEachWrite(() -> {
            writing.complete(true);
            release.join();
        }))));
        try (tracer) {
            service.type('m').ready(2);
            await(writing);
            if (outputGoesOn) {
                release.complete(true);
            }
        } finally {
            release.complete(true);
        }
        return await(end);
    }

    @Test
    void closingLetsAnOutputFinish() throws Exception {
        Totals totals = closedWhileBehind(true);
        assertThat(totals).isEqualTo(new Totals(MANY - totals.lost(), totals.lost(), 0));
    }

    @Test
    void closingLeavesAStalledOutputWithAGap() throws Exception {
        assertThat(closedWhileBehind(false).gaps()).isPositive();
    }

    @Test
    void flushingWithNobodyToTakeTheEventsIsRefused() throws Exception {
        try (Tracer tracer =
                Tracer.attach(of(start(fixture("service")).ready(1)).build())) {
            assertThatThrownBy(() -> await(meanwhile(tracer::flush)))
                    .cause()
                    .hasMessageContaining("no thread is taking");
        }
    }

    @Test
    void anOutputCannotWaitForItself() throws Exception {
        Job service = start(fixture("service")).ready(1);
        CompletableFuture<Throwable> refusal = new CompletableFuture<>();
        try (Tracer tracer = Tracer.attach(of(service).event("lseek").build())) {
            Future<Totals> end = meanwhile(() -> tracer.writeTo(
                    Output.json(callingAtEachWrite(() -> refusal.complete(catchThrowable(tracer::flush))))));
            service.type('f').type('q');
            assertThat(await(refusal)).hasMessageContaining("its own events");
            assertThat(await(end)).isEqualTo(new Totals(100, 0, 0));
        }
    }

    @Test
    void aSecondRecorderLeavesTheFirstAlone() throws Exception {
        Job service = start(fixture("service")).ready(1);
        Path first = folder.resolve("first");
        try (Tracer tracer = Tracer.attach(of(service).event("lseek").build())) {
            Future<Totals> end =
                    meanwhile(() -> tracer.recordTo(Recorder.to(first).continuing()));
            service.type('f').ready(2);
            tracer.flush();
            assertThatIllegalStateException().isThrownBy(() -> tracer.recordTo(Recorder.to(folder.resolve("second"))));
            tracer.rotate();
            service.type('f').type('q');
            assertThat(await(end)).isEqualTo(new Totals(200, 0, 0));
        }
        assertThat(first.toFile().list()).hasSize(2);
        try (Stream<Event> events = Recording.open(first).events()) {
            assertThat(events.filter(Event.Syscall.class::isInstance)).hasSize(200);
        }
    }

    @Test
    void whatHasBeenAddedCanAlwaysBeTakenOut() throws Exception {
        Job service = start(fixture("service")).ready(1);
        try (Tracer tracer = Tracer.attach(of(service).event("none").build())) {
            Future<Totals> end = tracer.listen(_ -> {});
            List<Tracer.Addition> additions = new ArrayList<>();
            assertThatThrownBy(() -> {
                        for (int i = 0; i < 1000; i++) {
                            additions.add(tracer.add(IntStream.range(100 * i, 100 * i + 100)
                                    .mapToObj(n -> "offset == " + n)
                                    .collect(Collectors.joining(" || ", "lseek if ", ""))));
                        }
                    })
                    .hasMessageContaining("too many different filters");
            assertThat(additions).hasSizeGreaterThan(2);
            service.type('f').ready(2);
            additions.forEach(Tracer.Addition::close);
            service.type('f').type('q');
            assertThat(await(end)).isEqualTo(new Totals(100, 0, 0));
        }
    }

    @Test
    void aFilterThatCouldNeverTakeEffectIsRefusedAtOnce() throws Exception {
        Job service = start(fixture("service")).ready(1);
        try (Tracer tracer = Tracer.attach(of(service).event("getppid").build());
                Tracer.Addition _ = tracer.add("lseek")) {
            assertThatThrownBy(() -> tracer.add("lseek if offset < 10")).hasMessageContaining("only unfiltered ones");
        }
    }

    @Test
    void aScriptRefusesWhatItWouldIgnore() throws Exception {
        Job service = start(fixture("service")).ready(1);
        Script script = Script.parse("-e", "uprobe:service:handle { @ = count(); }", List.of());
        for (UnaryOperator<Request.Builder> setting : List.<UnaryOperator<Request.Builder>>of(
                request -> request.maxEvents(1),
                Request.Builder::failuresOnly,
                request -> request.errors(List.of("ENOENT")),
                request -> request.paths(List.of(folder)),
                request -> request.minDuration(Duration.ofMillis(1)),
                request -> request.syscallPeriod(Duration.ofMillis(1)))) {
            assertThatThrownBy(() ->
                            script.attach(setting.apply(of(service)).build()).close())
                    .isInstanceOf(RequestException.class)
                    .hasMessageContaining("predicates");
        }
    }

    @Test
    void theOrderOfABuildersCallsDoesNotMatter() {
        Request.Grouping together = Request.Grouping.TOGETHER;
        assertThat(Request.builder()
                        .profile()
                        .summary(together, true)
                        .build()
                        .mode()
                        .deliversEvents())
                .isEqualTo(Request.builder()
                        .summary(together, true)
                        .profile()
                        .build()
                        .mode()
                        .deliversEvents());
    }
}
