package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A Go program's events have the ids that its goroutines know themselves by. */
class GoroutineTest extends EndToEnd {
    private static long idOf(JsonNode event) {
        return event.path("goroutine").asLong(-1);
    }

    private static List<JsonNode> under(String function, List<JsonNode> events) {
        return events.stream()
                .filter(event -> Stack.of(event).functions().contains(function))
                .toList();
    }

    private void recordsIdsOf(String program) throws IOException {
        String events = "getpgid,call:" + program + ":main.mark";
        Job recorder = start(DOWSE, "record", "-o", "r", "--off-cpu", "--on-cpu", "-e", events, program);
        long last = Long.parseLong(recorder.succeeds().out().strip());
        Trace trace = new Trace(start(DOWSE, "report", "r", "--format", "json")
                .succeeds()
                .out()
                .lines()
                .map(Trace::parse)
                .toList());
        assertThat(trace.all("syscall"))
                .hasSize(100)
                .allMatch(call -> idOf(call) == call.at("/args/pid").asLong());
        assertThat(trace.all("call"))
                .hasSize(100)
                .allMatch(call -> idOf(call) == call.get("ret").asLong());
        assertThat(under("main.spin", trace.all("sample"))).isNotEmpty().allMatch(sample -> idOf(sample) == last);
        assertThat(under("main.rest", trace.all("offcpu"))).isNotEmpty().allMatch(wait -> idOf(wait) == last);
        assertThat(under("runtime.sysmon", trace.all("offcpu"))).isNotEmpty().noneMatch(wait -> wait.has("goroutine"));
        assertThat(trace.all("short_waits")).isNotEmpty().noneMatch(sum -> sum.has("goroutine"));
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void inARecordingOfAStrippedProgram() throws Exception {
        recordsIdsOf(fixture("identities-stripped"));
    }

    /** Debian's Go, and each that is installed among the other runtimes. */
    static Stream<String> compilers() {
        File[] others = new File(System.getProperty("runtimes")).listFiles((_, name) -> name.startsWith("go"));
        return Stream.concat(
                Stream.of("/usr/bin/go"),
                Stream.ofNullable(others).flatMap(Stream::of).map(root -> root + "/bin/go"));
    }

    @ParameterizedTest
    @MethodSource("compilers")
    @Tag(Runner.THOROUGH)
    void inAPositionIndependentProgramOfEachVersion(String go) throws Exception {
        environment.putAll(Map.of("GOCACHE", folder + "/cache", "GOENV", "off", "GOFLAGS", "", "CGO_ENABLED", "0"));
        String source = System.getProperty("checkout") + "/dowse-e2e/src/test/go/identities.go";
        start("env", "-u", "GOROOT", go, "build", "-buildmode=pie", "-ldflags=-s -w", "-o", "identities", source)
                .succeeds();
        recordsIdsOf(folder + "/identities");
    }

    @Test
    void inTextAndOnFaults() throws Exception {
        String program = fixture("identities");
        String text = dowse("-e", "getpgid,fault:all,uprobe:" + program + ":main.mark(id)", program)
                .succeeds()
                .err();
        assertThat(text.lines()
                        .filter(line -> line.matches(".* \\[G(\\d+)] (getpgid\\(p|.*:main.mark\\()id: \\1\\).*")))
                .hasSize(200);
        assertThat(text).containsPattern("\\[G1] minfault");
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void ofAThreadThatIsAlreadyBlocked() throws Exception {
        Job target = start(fixture("identities"), "block");
        target.until(
                "reading",
                () -> target.out().endsWith("\n")
                        && target.threadFiles("syscall").anyMatch(call -> call.startsWith("0 0x0 ")));
        long id = Long.parseLong(target.out().strip());
        Trace trace = attach("-p", target.pid(), "-e", "read", "--off-cpu-thresh", 1, "--time", "0.3s")
                .succeeds()
                .trace();
        assertThat(trace.all("syscall")).map(GoroutineTest::idOf).containsExactly(id);
        assertThat(under("syscall.read", trace.all("offcpu")))
                .map(GoroutineTest::idOf)
                .containsExactly(id);
    }

    @Test
    void inCAndBackInGo() throws Exception {
        assertThat(trace("-e", "getppid", fixture("callbacks")).all("syscall"))
                .map(GoroutineTest::idOf)
                .containsExactly(1L, 1L, 1L);
    }

    @Test
    void whileParked() throws Exception {
        String program = fixture("parking");
        Trace trace = trace("-e", "none", "--off-cpu-thresh", 5, "--inside", program + ":main.handle", program);
        assertThat(under("time.Sleep", trace.all("offcpu")).stream()
                        .map(GoroutineTest::idOf)
                        .distinct())
                .hasSize(20)
                .allMatch(id -> id > 1);
    }

    @Test
    void notInAnotherProgramWithASignalStackLikeGos() throws Exception {
        String script = """
                import ctypes, os
                room = ctypes.create_string_buffer(32768)
                assert ctypes.CDLL(None).sigaltstack((ctypes.c_size_t * 3)(ctypes.addressof(room), 0, 32768), None) == 0
                os.getppid()
                """;
        assertThat(trace("-e", "getppid", "/usr/bin/python3", "-c", script).all("syscall"))
                .map(GoroutineTest::idOf)
                .containsExactly(-1L);
    }
}
