package dev.dowse.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.Command;
import dev.dowse.Script;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.ScriptCase;
import dev.dowse.request.Request;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Scripts print what bpftrace prints, which their cases have stored. */
class ScriptCasesTest extends EndToEnd {
    /** bpftrace needs tracefs, which is mounted where only it can see it. */
    private static final List<String> BPFTRACE = List.of(
            "unshare",
            "--mount",
            "sh",
            "-c",
            "mount -t tracefs none /sys/kernel/tracing; exec $NEWEST_BPFTRACE --no-warnings \"$@\"",
            "sh");

    private static Stream<ScriptCase> shared() {
        return ScriptCase.in("probes", "language", "statements", "types", "functions", "library", "maps", "formats");
    }

    static Stream<ScriptCase> all() {
        return Stream.concat(shared(), ScriptCase.in("beyond-bpftrace"));
    }

    /** Only the guests have kprobes. */
    static Stream<ScriptCase> ofBoth() {
        return System.getenv("DOWSE_GUEST") == null ? shared() : ScriptCase.in("kprobes");
    }

    /** Through the library, since a JVM for each case would take minutes. Warnings follow the output. */
    @ParameterizedTest(name = "{0}")
    @MethodSource("all")
    void asStored(ScriptCase test) throws Exception {
        String fixture = fixture("scripted");
        Script script = Script.parse("-e", test.program().replace("./scripted", fixture), test.parameters());
        List<String> warnings = new CopyOnWriteArrayList<>();
        Request request = Request.builder()
                .bufferSize(1 << 20)
                .timeLimit(Job.PATIENCE)
                .warnings(warnings::add)
                .build();
        List<String> argv = new ArrayList<>(List.of(fixture));
        argv.addAll(test.fixtureArguments());
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (Command command = Command.of(argv)) {
            try (Script.Running running = script.launch(request, command)) {
                running.writeTo(
                        out,
                        Stream.of(Script.Option.values())
                                .filter(option -> switch (option) {
                                    case JSON -> test.has("json");
                                    case QUIET -> !test.has("loud");
                                    case NO_WARNINGS -> false;
                                })
                                .toArray(Script.Option[]::new));
            } finally {
                command.signal(9);
                command.waitFor();
            }
        }

        String printed = ScriptCase.trimmed(test.compared(out.toString(UTF_8))) + "\n" + String.join("\n", warnings);
        assertThat(ScriptCase.trimmed(printed.replace(fixture, "./scripted"))).isEqualTo(test.output());
    }

    /** Each case has its own copy of the fixture, since bpftrace probes every process that maps a file. */
    @Tag(Runner.SOAK)
    @EnabledIfEnvironmentVariable(named = "NEWEST_BPFTRACE", matches = ".+")
    @ParameterizedTest(name = "{0}")
    @MethodSource("ofBoth")
    void besideBpftrace(ScriptCase test) throws IOException {
        Files.copy(Path.of(fixture("scripted")), folder.resolve("scripted"));
        String theirs =
                test.compared(start(BPFTRACE, test.commandLine()).succeeds().out());
        Job ours = start(DOWSE, "script", test.commandLine()).succeeds();

        assertThat(test.compared(ours.out())).isEqualTo(theirs);
        assertThat(ours.err().lines()).allMatch(line -> line.endsWith("was sent SIGTERM"));
        assertThat(ScriptCase.trimmed(theirs)).isNotEmpty().isEqualTo(test.output());
    }
}
