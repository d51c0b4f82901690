package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.Command;
import dev.dowse.Tracer;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Patches;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import dev.dowse.event.Event;
import dev.dowse.request.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Patches report what breakpoints do, and leave the target as it was. */
class PatchTest extends EndToEnd {
    private static final String PATCHED = fixture("patched");
    private static final String FALLING_BACK = "using breakpoints for ";
    private static final String[] SHAPES = {"cramped", "calls_at_once", "live", "winding", "looping", "spins", "outer"};

    private static List<String> calls(String object, String... functions) {
        return events(
                object,
                Stream.of(functions).map(name -> "call:P:" + name + "(n=arg0)").toArray(String[]::new));
    }

    private Run patched(List<?> options, Object... command) throws IOException {
        Run run = unharmed(List.of("--patch", options), command);
        assertThat(run.messages()).doesNotContain(FALLING_BACK);
        return run;
    }

    private static long count(Trace trace, String name) {
        return trace.all("summary", name).stream()
                .mapToLong(row -> row.get("count").asLong())
                .sum();
    }

    /** The events, without what differs from one run to the next. */
    private static List<String> story(Trace trace) {
        return trace.lines().stream()
                .filter(line -> line.has("args"))
                .map(line -> Stream.of("kind", "name", "comm", "args", "ret", "unfinished", "depth")
                        .map(field -> line.path(field).toString())
                        .toList()
                        .toString())
                .toList();
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void awkwardCodeIsMovedAndWhatCannotBeGetsBreakpoints() throws Exception {
        Run run = unharmed(
                List.of(
                        "--patch",
                        calls(PATCHED, SHAPES),
                        calls(PATCHED, "tabled"),
                        events(PATCHED, "uprobe:P:live+0x11(r=%rdi)", "call:P:named")),
                PATCHED,
                "shapes",
                "fork");
        run.sawEveryCallOf(SHAPES).sawEveryCallOf("tabled");
        assertThat(run.trace().values("r")).map(JsonNode::asInt).containsExactly(1, 2, 3, 4, 5, 6, 7, 8);
        assertThat(run.trace().values("name"))
                .hasSize(8)
                .allMatch(name -> name.asText().equals("text"));
        assertThat(run.messages().lines().filter(line -> line.contains(FALLING_BACK)))
                .satisfiesExactly(
                        line -> assertThat(line).contains("for named in", "in memory"),
                        line -> assertThat(line).contains("for tabled in", "no safe room"));
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void busyThreadsAndHandlersAreCountedExactly() throws Exception {
        countsBusyThreadsOf(PATCHED);
    }

    @Test
    void soAreThoseOfAStaticProgramWithMusl() throws Exception {
        countsBusyThreadsOf(fixture("patched-musl"));
    }

    private void countsBusyThreadsOf(String program) throws Exception {
        Job target = start(program, "blocked", "wait", "threads", 200_000);
        Run run = attached(target, List.of("--patch", "-s", calls(program, "outer", "handled", "leaf", "winding")));
        long[] made = Stream.of(run.printed("calls").getFirst().split(" ", -1))
                .mapToLong(Long::parseLong)
                .toArray();
        assertThat(run.messages()).doesNotContain(FALLING_BACK);
        assertThat(Stream.of("outer", "handled", "leaf").map(name -> count(run.trace(), name)))
                .containsExactly(made[0], made[1], made[0] + made[1]);
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void aKilledTracersPatchesAreHarmlessAndTheNextRemovesThem() throws Exception {
        Job target = start(PATCHED, "blocked", "threads", 0).ready(1);
        List<Object> options = List.of("-p", target.pid(), "--patch", calls(PATCHED, SHAPES));
        attach(options, "-s").signal("KILL").ended();
        assertThat(Patches.in(target)).isNotEmpty();

        Job next = attach(options, "--max-events", 100).succeeds();
        assertThat(next.err()).contains("removed the patches").doesNotContain(FALLING_BACK);
        assertThat(next.trace().all("call")).hasSize(100);
        assertThat(Patches.in(target)).isEmpty();
        target.go().succeeds();
    }

    @Test
    void aServerIsPatchedAndLeftAsItWas() throws Exception {
        Job server = start("redis-server", "--port", 0, "--unixsocket", folder + "/redis.sock", "--save", "");
        server.until("listening", () -> Files.exists(folder.resolve("redis.sock")));
        Job tracer = attach("-p", server.pid(), "--patch", "-e", "call:redis-server:setCommand,write");
        start("redis-benchmark", "-s", "redis.sock", "-t", "set", "-n", 2000, "-c", 1, "-q")
                .succeeds();
        Trace trace = tracer.signal("INT").succeeds().trace().whole();
        assertThat(tracer.err()).doesNotContain(FALLING_BACK);
        assertThat(trace.lines().stream()
                        .filter(line -> line.path("name").asText().equals("setCommand")
                                || line.at("/args/buf").asText().equals("+OK\r\n"))
                        .map(line -> line.get("kind").asText())
                        .collect(Collectors.joining(" ", "", " ")))
                .isEqualTo("call syscall ".repeat(2000));
        assertThat(Patches.in(server)).isEmpty();
    }

    @Test
    void aSeccompFilterIsReadAndObeyed() throws Exception {
        Run run = attached(start(PATCHED, "forbid", 7, "wait", "shapes"), List.of("--patch", calls(PATCHED, "outer")));
        assertThat(run.sawEveryCallOf("outer").messages()).contains(FALLING_BACK, "forbids the mprotect");
    }

    @Test
    @Tag(Runner.THOROUGH)
    void aSeccompFilterThatAllowsTheSetUpIsNoObstacle() throws Exception {
        Run run = attached(start(PATCHED, "forbid", 6, "wait", "shapes"), List.of("--patch", calls(PATCHED, "outer")));
        assertThat(run.sawEveryCallOf("outer").messages()).doesNotContain(FALLING_BACK);
    }

    @Test
    @Tag(Runner.THOROUGH)
    void aFilterThatComesLaterKeepsOnlyTheMappings() throws Exception {
        Job target = start(PATCHED, "wait", "forbid", 5, "wait", "shapes").ready(1);
        Job tracer = attach("-p", target.pid(), "--patch", calls(PATCHED, "outer"));
        target.go().ready(2);
        assertThat(tracer.signal("INT").succeeds().err()).contains("not all is removed");
        assertThat(Patches.in(target)).isNotEmpty().noneMatch(left -> left.contains("differs"));
        target.go().succeeds();
    }

    @ParameterizedTest
    @Tag(Runner.THOROUGH)
    @CsvSource(
            delimiter = ';',
            value = {
                "returns-forking; longjmp; leap approach attempt",
                "returns-forking; fibers; suspend",
                "returns-forking; recursion; descend",
                "returns-forking; seccomp; confined",
                "returns-forking; tail; relay_twice relay finish",
                "exceptions-g++; ; thrower passer catcher tidy",
                "exceptions-clang++; ; thrower passer catcher tidy",
                "mycrate; ; mycrate::risky mycrate::passer mycrate::catcher"
            })
    void eachResultMeetsItsOwnCall(String program, String mode, String names) throws Exception {
        String[] functions = names.split(" ", -1);
        patched(calls(fixture(program), functions), fixture(program), mode == null ? List.of() : mode)
                .sawEveryCallOf(functions);
    }

    @ParameterizedTest
    @Tag(Runner.THOROUGH)
    @ValueSource(strings = {"--graph", "--duration=200"})
    void theOutputIsThatOfBreakpoints(String option) throws Exception {
        List<Object> options = List.of(
                option,
                events(
                        PATCHED,
                        "call:P:outer(n, m=n / (n - 2), ret % 5) if n > 1 && ret != 10",
                        "call:P:leaf",
                        "call:P:ends_process",
                        "getppid"),
                "--",
                PATCHED,
                "shapes",
                "unfinished");
        assertThat(story(trace("--patch", options))).isNotEmpty().isEqualTo(story(trace(options)));
    }

    @Test
    @Tag(Runner.THOROUGH)
    void callsThatNeverReturnEndWithTheirThreadOrProcess() throws Exception {
        assertThat(patched(calls(PATCHED, "ends_thread", "ends_process"), PATCHED, "unfinished")
                        .trace()
                        .all("call"))
                .extracting(call -> call.path("unfinished").asText())
                .containsExactly("the thread ended", "the thread ended");
    }

    @Test
    @Tag(Runner.THOROUGH)
    void aLibraryIsPatchedBeforeAnyOfItsCodeRuns() throws Exception {
        List<String> options = List.of("-s", "-e", "call:libc:malloc,call:libc:printf");
        Trace trace = patched(options, PATCHED, "shapes").trace();
        Trace ordinary = trace(options, "--", PATCHED, "shapes");
        assertThat(count(trace, "printf")).isEqualTo(64);
        assertThat(count(trace, "malloc")).isPositive().isEqualTo(count(ordinary, "malloc"));
    }

    @Test
    @Tag(Runner.THOROUGH)
    void everyFunctionOfGlibc() throws Exception {
        Run run = unharmed(List.of("--patch", "-s", "-e", "call:libc:*"), PATCHED, "shapes", "fork", "unfinished");
        assertThat(count(run.trace(), "printf")).isEqualTo(run.output().lines().count());
    }

    @Test
    @Tag(Runner.THOROUGH)
    void deliveredPlusLostIsWhatHappened() throws Exception {
        Trace trace = trace("--patch", "--buffer-size", "64K", calls(PATCHED, "outer"), "--", PATCHED, "loop", 500_000);
        assertThat(trace.lost()).isPositive().isEqualTo(500_000 - trace.delivered());
    }

    @Test
    @Tag(Runner.THOROUGH)
    void aRecordingHasTheCalls() throws Exception {
        Job recorder = start(DOWSE, "record", "--patch", "-o", "kept", calls(PATCHED, SHAPES), "--", PATCHED, "shapes");
        assertThat(recorder.succeeds().err()).doesNotContain(FALLING_BACK);
        Trace trace =
                start(DOWSE, "report", "--format", "json", "kept").succeeds().trace();
        new Run(trace.whole(), recorder.out(), recorder.err()).sawEveryCallOf(SHAPES);
    }

    @Test
    @Tag(Runner.THOROUGH)
    void theLibraryPatchesACommand() throws Exception {
        Request request =
                Request.builder().event("call:" + PATCHED + ":outer").patch().build();
        List<Event> events = new ArrayList<>();
        try (Command command = Command.of(PATCHED, "loop", "50");
                Tracer tracer = Tracer.launch(request, command)) {
            assertThat(command.waitFor()).isZero();
            assertThat(tracer.forEach(events::add).delivered()).isEqualTo(50);
        }
        assertThat(events).noneMatch(event -> event instanceof Event.Notice || event instanceof Event.Lost);
    }

    @ParameterizedTest
    @Tag(Runner.THOROUGH)
    @ValueSource(strings = {"--exact-sites", "--patch"})
    void aSecondTracerDoesNoHarmAndSaysWhatItMisses(String option) throws Exception {
        Job target = start(PATCHED, "wait", "shapes", "wait").ready(1);
        Job first = attach("-p", target.pid(), "--patch", calls(PATCHED, SHAPES));
        Job second = attach("-p", target.pid(), option, calls(PATCHED, SHAPES));
        target.go().ready(2);
        assertThat(second.signal("INT").succeeds().err()).contains("another dowse has patched");
        assertThat(second.trace().all("lost")).isNotEmpty();
        new Run(first.signal("INT").succeeds().trace().whole(), target.out(), first.err()).sawEveryCallOf(SHAPES);
        assertThat(Patches.in(target)).isEmpty();
        target.go().succeeds();
    }

    @Test
    @Tag(Runner.THOROUGH)
    void anotherTracersBreakpointsAreLeftAlone() throws Exception {
        Job target = start(PATCHED, "wait", "shapes").ready(1);
        Job first = attach("-p", target.pid(), calls(PATCHED, "outer"));
        Run second = attached(target, List.of("--patch", calls(PATCHED, "outer")));
        assertThat(second.sawEveryCallOf("outer").messages()).contains(FALLING_BACK, "another tracer's breakpoints");
        assertThat(first.succeeds().trace().whole().all("call")).hasSize(8);
    }

    @ParameterizedTest
    @Tag(Runner.THOROUGH)
    @CsvSource({"exec, has called exec", "scribble, written over"})
    void whatEndsThePatchesReportsIsAGap(String mode, String reason) throws Exception {
        Job target = start(PATCHED, "wait", mode, "wait").ready(1);
        Job tracer = attach("-p", target.pid(), "--patch", "-S", calls(PATCHED, "outer"));
        target.go().ready(2);
        assertThat(tracer.signal("INT").succeeds().trace().all("lost").toString())
                .contains(reason);
        assertThat(Patches.in(target)).isEmpty();
        target.go().succeeds();
    }

    @Test
    @Tag(Runner.THOROUGH)
    void aLibraryThatIsLoadedAgainIsAGap() throws Exception {
        String library = fixture("times2/libtwice.so.1");
        environment.put("LIBRARY", library);
        Job target =
                start(PATCHED, "reload", "wait", "reload", "wait", "reload").ready(1);
        Job tracer = attach("-p", target.pid(), "--patch", calls(library, "twice"));
        target.go().ready(2);
        assertThat(tracer.signal("INT").succeeds().trace().all("lost").toString())
                .contains("has unloaded");
        assertThat(Patches.in(target)).isEmpty();
        target.go().succeeds();
    }

    @Test
    @Tag(Runner.THOROUGH)
    void severalProcessesAreSummedByThreadInIntervals() throws Exception {
        Job fixed = start(fixture("patched-no-pie"), "wait", "threads", 500_000).ready(1);
        Job other = start(fixture("patched-no-pie"), "wait", "loop", 7).ready(1);
        Job tracer = attach(
                List.of("-p", fixed.pid() + "," + other.pid(), "--patch", "-s", "--by", "tid", "--interval", "100ms"),
                calls(fixture("patched-no-pie"), "outer"));
        fixed.go().succeeds();
        other.go().succeeds();
        Trace trace = tracer.succeeds().trace().whole();
        assertThat(tracer.err()).doesNotContain(FALLING_BACK);
        assertThat(trace.all("summary"))
                .extracting(row -> row.get("comm").asText() + " " + row.get("count"))
                .containsExactlyInAnyOrder("patched-no-pie 500000", "patched-no-pie 500000", "patched-no-pie 7");
        assertThat(trace.all("interval").stream()
                        .mapToLong(row -> row.get("count").asLong())
                        .sum())
                .isEqualTo(1_000_007);
    }

    @Test
    @Tag(Runner.THOROUGH)
    void aStoppedProcessStaysStopped() throws Exception {
        Job target = start(PATCHED, "wait", "shapes").ready(1).signal("STOP");
        Job tracer = attach("-p", target.pid(), "--patch", calls(PATCHED, "outer"));
        target.until("stopped", () -> target.proc("status").contains("T (stopped)"));
        target.signal("CONT").go().succeeds();
        new Run(tracer.succeeds().trace().whole(), target.out(), tracer.err()).sawEveryCallOf("outer");
        assertThat(tracer.err()).doesNotContain(FALLING_BACK);
    }

    @ParameterizedTest
    @Tag(Runner.THOROUGH)
    @CsvSource({
        "goroutines, main.work, --graph, code in Go",
        "returns-forking, leap, --stack, no stacks",
        "returns, leap, --graph, vfork"
    })
    void whatPatchesCannotServeGetsBreakpoints(String program, String function, String option, String reason)
            throws Exception {
        Run run = unharmed(
                List.of("--patch", option, events(fixture(program), "call:P:" + function)),
                fixture(program),
                "longjmp");
        assertThat(run.sawEveryCallOf(function).messages()).contains(FALLING_BACK, reason);
    }
}
