package dev.dowse.e2e;

import static dev.dowse.e2e.support.Trace.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Markers that a program's authors put there. These run alone: while another test removes a perf event, the kernel
 * opens none for a thread that is paused at its file's load.
 */
@Isolated
class UsdtTest extends EndToEnd {
    private static final String AUDIT = "usdt:P:shop:audit(arg0, str(arg1))";

    @ParameterizedTest
    @ValueSource(strings = {"markers", "markers-O0", "markers-clang"})
    void eachSiteHasItsOwnArguments(String name) throws Exception {
        Job job = dowse(
                        "-o",
                        "trace.json",
                        events(fixture(name), "usdt:P:shop:open", "usdt:P:shop:sale", "usdt:P:shop:sizes", AUDIT),
                        fixture(name))
                .succeeds();
        assertThat(asPrinted(Trace.of(Job.read(folder.resolve("trace.json")))))
                .contains("shop:audit 3 audit-3")
                .isEqualTo(job.out()
                        .lines()
                        .filter(line -> line.startsWith("shop:"))
                        .toList());
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void aSemaphoreIsRaisedInTheTargetAloneAndOnlyWhileItIsTraced() throws Exception {
        String program = fixture("markers");
        Job target = start(program, "wait").ready(1);
        Job tracer = attach("-p", target.pid(), events(program, AUDIT));
        assertThat(start(program).succeeds().out()).doesNotContain("audit").endsWith("semaphore 0\n");
        target.go().ready(2);
        Trace trace = tracer.signal("INT").succeeds().trace();
        assertThat(target.go().succeeds().out()).endsWith("semaphore 0\n");
        assertThat(asPrinted(trace))
                .hasSize(4)
                .isEqualTo(target.out()
                        .lines()
                        .filter(line -> line.startsWith("shop:audit"))
                        .toList());
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void markersThatArePlacedTooLateLeaveAGap() throws Exception {
        environment.put("DOWSE_PAUSE_SECONDS", "1");
        String program = fixture("markers-clang");
        Job target = start("sh", "-c", "echo ready; read _; exec " + program + " wait")
                .ready(1);
        Job tracer = attach("-p", target.pid(), events(program, AUDIT)).signal("STOP");
        target.go().ready(2).go().ready(3);
        Trace trace = tracer.signal("CONT").signal("INT").succeeds().trace();
        assertThat(target.go().succeeds().out()).contains("shop:sale").doesNotContain("audit");
        assertThat(trace.all("lost"))
                .singleElement()
                .matches(gap -> gap.get("reason").asText().contains("before that file's markers were placed"));
    }

    @Test
    void aThreadThatWaitsForItsMarkersLeavesTheOnlyCpuToDowse() throws Exception {
        environment.put("DOWSE_PAUSE_SECONDS", "10");
        String program = fixture("markers-clang");
        start(
                        "taskset",
                        "-c",
                        0,
                        DOWSE,
                        "trace",
                        "-o",
                        "trace.json",
                        events(program, AUDIT),
                        "sh",
                        "-c",
                        "exec " + program)
                .succeeds();
        assertThat(asPrinted(Trace.of(Job.read(folder.resolve("trace.json"))).whole()))
                .hasSize(4);
    }

    @Test
    void pythonsFunctionEntries() throws Exception {
        // Python 3.11.2 passes this marker in an ordinary call only while it has a profile or trace function.
        String script = """
                import sys
                def tick(): pass
                def tock(): pass
                sys.setprofile(lambda *event: None)
                for _ in range(7): tick(); tock()
                """;
        Run run = unharmed(
                events(
                        "/usr/bin/python3",
                        "usdt:P:python:function__entry(file=str(arg0), line=arg2) if str(arg1) == \"tock\""),
                "/usr/bin/python3",
                "-I",
                "-S",
                "-c",
                script);
        assertThat(run.trace().all("probe", "python:function__entry"))
                .extracting(hit -> hit.get("args"))
                .hasSize(7)
                .containsOnly(json(Map.of("file", "<string>", "line", 3)));
    }

    private static List<String> asPrinted(Trace trace) {
        return trace.whole().all("probe").stream()
                .map(hit -> Stream.concat(
                                Stream.of(hit.get("name")), hit.path("args").valueStream())
                        .map(JsonNode::asText)
                        .collect(Collectors.joining(" ")))
                .toList();
    }
}
