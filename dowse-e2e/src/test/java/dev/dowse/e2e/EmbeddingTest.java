package dev.dowse.e2e;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.Script;
import dev.dowse.Tracer;
import dev.dowse.e2e.support.BridgedFixture;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.OwnProcess;
import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.jfr.JfrBridge;
import dev.dowse.request.Request;
import dev.dowse.request.Target;
import java.io.File;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** The library as a guest in somebody's JVM: this one. */
@Isolated
class EmbeddingTest extends EndToEnd {
    private static Request.Builder of(Job target) {
        return Request.builder().target(Target.process(target.pid()));
    }

    private static <T> T await(Future<T> result) throws Exception {
        return result.get(Job.PATIENCE.toSeconds(), SECONDS);
    }

    @Test
    void aCallbackThatThrowsIsLoggedAndTheTargetGoesOn() throws Exception {
        Job service = start(fixture("service")).ready(1);
        RuntimeException mistake = new IllegalArgumentException("a mistake");
        List<LogRecord> logged = new CopyOnWriteArrayList<>();
        Logger logger = Logger.getLogger("dev.dowse");
        logger.setFilter(entry -> !logged.add(entry));
        try (Tracer tracer =
                Tracer.attach(of(service).event("call:service:handle").build())) {
            Future<Totals> end = tracer.listen(_ -> {
                throw mistake;
            });
            service.type('f').ready(2);
            assertThatThrownBy(() -> await(end)).hasCause(mistake);
            service.type('f').ready(3);
        } finally {
            logger.setFilter(null);
        }
        assertThat(logged).map(LogRecord::getThrown).containsExactly(mistake);
        service.type('q').succeeds();
    }

    @Test
    void aCallbackThatStallsIsReportedAndOnlyLosesEvents() throws Exception {
        Job service = start(fixture("service")).ready(1);
        CompletableFuture<String> warning = new CompletableFuture<>();
        CompletableFuture<Boolean> release = new CompletableFuture<>();
        Request request = of(service)
                .event("lseek")
                .bufferSize(1 << 16)
                .warnings(warning::complete)
                .build();
        try (Tracer tracer = Tracer.attach(request)) {
            Future<Totals> end = tracer.listen(_ -> release.join());
            service.type('m').type('q').succeeds();
            assertThat(await(warning)).contains("handling one event has taken over", "EmbeddingTest");
            release.complete(true);
            Totals totals = await(end);
            assertThat(totals.lost()).isPositive().isEqualTo(500_000 - totals.delivered());
        }
    }

    @Test
    void closingFreesEverythingWhateverTheCallbackIsDoing() throws Exception {
        Job service = start(fixture("service")).type('b').ready(2);
        Request request = of(service)
                .event("all,call:service:beat")
                .userStacks()
                .offCpu()
                .onCpu()
                .build();
        List<String> before = OwnProcess.tracingResources();
        for (String state : List.of("none", "busy", "stalled", "closing")) {
            CompletableFuture<Boolean> called = new CompletableFuture<>();
            CompletableFuture<Boolean> release = new CompletableFuture<>();
            AtomicInteger calls = new AtomicInteger();
            Tracer tracer = Tracer.attach(request);
            assertThat(OwnProcess.tracingResources()).hasSizeGreaterThan(before.size());
            if (!state.equals("none")) {
                Future<Totals> end = tracer.listen(_ -> {
                    calls.incrementAndGet();
                    if (state.equals("closing")) {
                        tracer.close();
                    }
                    called.complete(true);
                    if (state.equals("stalled")) {
                        release.join();
                    }
                });
                await(called);
                tracer.close();
                release.complete(true);
                Totals totals = await(end);
                if (!state.equals("busy")) {
                    assertThat(calls).hasValue(1);
                    assertThat(totals.gaps()).isPositive();
                }
            }
            tracer.close();
            tracer.close();
            service.until("freed", () -> before.containsAll(OwnProcess.tracingResources()));
        }
        service.type('q').succeeds();
    }

    @Test
    void aScriptThatIsClosedWhileItWritesLeavesItsMapsAlone() throws Exception {
        Job service = start(fixture("service")).ready(1);
        CompletableFuture<Boolean> writing = new CompletableFuture<>();
        CompletableFuture<Boolean> release = new CompletableFuture<>();
        OutputStream stalled = new OutputStream() {
            @Override
            public void write(int octet) {
                writing.complete(true);
                release.join();
            }
        };
        Script script = Script.parse("-e", "interval:ms:10 { @ticks = count(); print(@ticks); }", List.of());
        Script.Running running = script.attach(of(service).build());
        FutureTask<Boolean> end = new FutureTask<>(() -> running.writeTo(stalled, Script.Option.QUIET));
        Thread.ofPlatform().start(end);
        try (running) {
            await(writing);
        } finally {
            release.complete(true);
        }
        assertThatThrownBy(() -> await(end))
                .cause()
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("closed before its end");
        service.type('q').succeeds();
    }

    /** Each callback makes the very syscall that both tracers are watching for. */
    @Test
    void twoTracersOfThisJvmFeedNeitherThemselvesNorEachOther() throws Exception {
        String name = folder.resolve("missing").toString();
        Request request = Request.builder()
                .target(Target.self())
                .event("mkdir")
                .userStacks()
                .build();
        List<Event.Syscall> seen = new CopyOnWriteArrayList<>();
        Consumer<Event> echo = event -> {
            if (event instanceof Event.Syscall call) {
                seen.add(call);
                assertThat(new File(name, "echo").mkdir()).isFalse();
            }
        };
        try (Tracer first = Tracer.attach(request);
                Tracer second = Tracer.attach(request)) {
            FutureTask<Totals> waiting = new FutureTask<>(() -> first.forEach(echo));
            Thread.ofVirtual().start(waiting);
            List<Future<Totals>> ends = List.of(waiting, second.listen(echo));
            for (int i = 0; i < 10; i++) {
                assertThat(new File(name, "wanted").mkdir()).isFalse();
                first.flush();
                second.flush();
            }
            first.stop();
            second.stop();
            for (Future<Totals> end : ends) {
                assertThat(await(end)).isEqualTo(new Totals(10, 0, 0));
            }
        }
        int tid = OwnProcess.threadId();
        assertThat(seen).hasSize(20).allSatisfy(call -> {
            assertThat(call.origin().tid()).isEqualTo(tid);
            assertThat(call.args().get("pathname").asText()).contains(name + "/wanted");
            assertThat(call.origin().stack().orElseThrow().toString()).contains("Java_java_io_UnixFileSystem_");
        });
    }

    /** JFR's own account of a thread has its id in the kernel too, so the bridge's can be checked against it. */
    @Test
    void slowSyscallsAndWaitsAreInJfrOnTheirThread() throws Exception {
        Path file = folder.resolve("own.jfr");
        Path pipe = folder.resolve("pipe");
        start("mkfifo", pipe).succeeds();
        int tid = OwnProcess.threadId();
        Instant before = Instant.now();
        try (Recording recording = new Recording()) {
            recording.start();
            try (JfrBridge _ = JfrBridge.start(Duration.ofMillis(100))) {
                start(
                        "sh",
                        "-c",
                        "until grep -q '^257 ' /proc/" + tid + "/syscall && grep -q 'partner\\|fifo' /proc/" + tid
                                + "/wchan; do sleep 0.01; done; sleep 0.2; echo >pipe");
                assertThat(Files.readString(pipe)).isEqualTo("\n");
            }
            recording.dump(file);
        }
        List<RecordedEvent> events = RecordingFile.readAllEvents(file).stream()
                .filter(event -> event.getEventType().getName().matches("dowse\\.(Syscall|Wait)"))
                .toList();
        assertThat(events)
                .noneMatch(event -> event.getString("osName").startsWith("dowse-"))
                .allMatch(event -> event.getThread("thread") == null
                        || event.getThread("thread").getOSThreadId() == event.getLong("osThreadId"));
        List<RecordedEvent> onPipe = events.stream()
                .filter(event -> String.valueOf(event.getString(event.hasField("cause") ? "cause" : "arguments"))
                        .contains(pipe.toString()))
                .toList();
        assertThat(onPipe).map(event -> event.getEventType().getName()).contains("dowse.Wait", "dowse.Syscall");
        assertThat(onPipe).allSatisfy(event -> {
            assertThat(event.getLong("osThreadId")).isEqualTo(tid);
            assertThat(event.getThread("thread").getJavaThreadId())
                    .isEqualTo(Thread.currentThread().threadId());
            assertThat(event.getDuration("took")).isGreaterThanOrEqualTo(Duration.ofMillis(100));
            assertThat(event.getInstant("began")).isAfter(before);
        });
    }

    @Test
    void jfrGetsTheTrueTimeInATimeNamespace() throws Exception {
        Instant before = Instant.now();
        start(
                        List.of("unshare", "--time", "--fork", "--monotonic", "86400"),
                        Path.of(System.getProperty("java.home"), "bin/java"),
                        List.of("--enable-native-access=ALL-UNNAMED", "-cp", System.getProperty("java.class.path")),
                        BridgedFixture.class.getName(),
                        "own.jfr")
                .succeeds();
        assertThat(RecordingFile.readAllEvents(folder.resolve("own.jfr")))
                .filteredOn(event -> event.getEventType().getName().equals("dowse.Syscall"))
                .isNotEmpty()
                .allSatisfy(event -> assertThat(event.getInstant("began")).isBetween(before, Instant.now()));
    }
}
