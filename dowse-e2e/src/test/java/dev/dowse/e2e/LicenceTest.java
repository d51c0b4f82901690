package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A busy function changes to the trampoline by itself, and no program can tell. */
class LicenceTest extends EndToEnd {
    private static final String LICENSED = fixture("licensed");

    /** Plays a scene alone and then traced. The outcomes have to be the same, and each call to be seen as it was. */
    private Run play(String program, String function, String scene, int patience, Object... options)
            throws IOException {
        List<String> command = List.of(program, scene, fixture("libcatcher.so"));
        String alone = start(command).succeeds().out();
        environment.put("PATIENCE", Integer.toString(patience));
        Job traced = dowse("-o", "trace.json", List.of(options), events(program, "call:P:" + function), "--", command)
                .succeeds();
        Run run = new Run(Trace.of(Job.read(folder.resolve("trace.json"))).whole(), traced.err(), traced.err());

        assertThat(traced.out()).isEqualTo(alone);
        List<JsonNode> calls = run.trace().all("call", function);
        assertThat(calls).hasSize(Integer.parseInt(run.printed("begun").getFirst()));
        assertThat(calls)
                .filteredOn(call -> call.has("ret"))
                .hasSize(Integer.parseInt(run.printed("returned").getFirst()));
        return run;
    }

    @ParameterizedTest
    @ValueSource(strings = {"backtrace", "fiber", "library"})
    void aBusyFunctionGetsTheTrampolineAndLosesItInTime(String scene) throws Exception {
        assertThat(play(LICENSED, "busy", scene, 60).printed("trampoline")).containsExactly("came");
    }

    @ParameterizedTest
    @Tag(Runner.THOROUGH)
    @ValueSource(
            strings = {
                "recursion",
                "fork",
                "continuation",
                "altstack",
                "cleanup",
                "departure",
                "stopped",
                "seccomp",
                "leader"
            })
    void soDoTheRarerHazards(String scene) throws Exception {
        if (scene.equals("stopped")) {
            environment.put("DOWSE_PAUSE_SECONDS", "1");
        }
        aBusyFunctionGetsTheTrampolineAndLosesItInTime(scene);
    }

    @Test
    @Tag(Runner.THOROUGH)
    void stacksAreTheSameByTheTrampoline() throws Exception {
        for (List<String> options : List.of(List.of("--stack"), List.of("--stack", "--duration", "1ns"))) {
            List<JsonNode> calls =
                    play(LICENSED, "busy", "none", 3, options).trace().all("call", "busy");
            assertThat(calls.subList(0, calls.size() - 100).stream()
                            .map(call -> call.get("stack").findValuesAsText("function"))
                            .distinct())
                    .singleElement()
                    .satisfies(names ->
                            assertThat(names).startsWith("busy", "enter").contains("main"));
        }
    }

    @ParameterizedTest
    @Tag(Runner.THOROUGH)
    @CsvSource({
        "licensed-catching, busy, library",
        "licensed-switching, busy, none",
        "licensed-walking, busy, none",
        "licensed, peeking, peeking"
    })
    void codeThatCouldNoticeNeverGetsIt(String program, String function, String scene) throws Exception {
        assertThat(play(fixture(program), function, scene, 4).printed("trampoline"))
                .containsExactly("never came");
    }

    @ParameterizedTest
    @Tag(Runner.THOROUGH)
    @CsvSource({"entrant, 60, came", "intruder, 4, never came"})
    void anotherProbedFunctionMayShareItsReturnOnlyThroughItsEntry(String other, int patience, String outcome)
            throws Exception {
        assertThat(play(LICENSED, "busy", "none", patience, events(LICENSED, "call:P:" + other))
                        .printed("trampoline"))
                .containsExactly(outcome);
    }

    @Test
    @Tag(Runner.THOROUGH)
    void aCallThatIsOpenWhenTheTracerIsKilledReturns() throws Exception {
        environment.put("PATIENCE", "60");
        Job tracer = dowse("-s", events(LICENSED, "call:P:busy"), "--", LICENSED, "killed");
        tracer.ended();
        for (int i = 0; i < 600 && tracer.out().isEmpty(); i++) {
            Thread.sleep(100);
        }
        assertThat(tracer.out()).isEqualTo("outcome 9\n");
        assertThat(tracer.err()).contains("trampoline came");
    }

    /** Redis's watchdog takes a stack in a signal's handler, as its crash report does. */
    @Test
    @Tag(Runner.THOROUGH)
    void redisGetsItAndStillLogsAWholeStack() throws Exception {
        Job server = start(
                "redis-server",
                "--port",
                0,
                "--unixsocket",
                "redis.sock",
                "--save",
                "",
                "--enable-debug-command",
                "yes");
        server.until("it is ready", () -> server.out().contains("ready to accept"));
        Job tracer = attach("-s", "-p", server.pid(), "-e", "call:redis-server:call");
        List<String> client = List.of("redis-cli", "-s", "redis.sock");
        int sent = 0;
        for (; sent < 100 && !tracer.hasReturnProbe(); sent++) {
            start(client, "-r", 10_000, "ping").succeeds();
        }
        assertThat(tracer.hasReturnProbe()).isTrue();
        start(client, "config", "set", "watchdog-period", 200).succeeds();
        start(client, "debug", "sleep", 1).succeeds();

        assertThat(server.out()).contains("(debugCommand+", "(call+", "(processCommand+", "(aeMain+");
        assertThat(tracer.signal("INT").succeeds().trace().whole().all("summary"))
                .singleElement()
                .satisfies(row -> assertThat(row.has("unfinished")).isFalse())
                .extracting(row -> row.get("count").asInt())
                .isEqualTo(10_000 * sent + 2);
    }
}
