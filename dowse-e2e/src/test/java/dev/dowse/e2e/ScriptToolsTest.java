package dev.dowse.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.dowse.Script;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The tools of Debian's bpftrace package, from where it installs them. They watch the whole machine. */
@Tag(Runner.SOAK)
@EnabledIfEnvironmentVariable(named = "DOWSE_GUEST", matches = "6\\.12")
class ScriptToolsTest extends EndToEnd {
    private static final Path INSTALLED = Path.of("/usr/sbin");

    /** Each tool's line: its name, a command for it to see, and a pattern for what it then prints or is refused with. */
    private static final Map<String, List<String>> EXPECTED = Job.read(
                    Path.of(System.getProperty("cases")).resolveSibling("debian-tools.txt"))
            .lines()
            .filter(line -> !line.startsWith("#"))
            .map(line -> List.of(line.split(" +:: +", 3)))
            .collect(Collectors.toMap(List::getFirst, columns -> columns));

    static List<String> tools() throws IOException {
        try (Stream<Path> files = Files.list(INSTALLED)) {
            Pattern wanted = Pattern.compile(System.getenv().getOrDefault("DOWSE_TOOLS", ""));
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.endsWith(".bt") && wanted.matcher(name).find())
                    .sorted()
                    .toList();
        }
    }

    /** Through the library, since an emulated JVM for each would take half an hour. */
    @ParameterizedTest(name = "{0}")
    @MethodSource("tools")
    void unchanged(String tool) throws Exception {
        assertThat(EXPECTED).containsKey(tool);
        String work = requireNonNull(EXPECTED.get(tool)).get(1);
        Pattern expected = Pattern.compile(requireNonNull(EXPECTED.get(tool)).get(2), Pattern.MULTILINE);
        String program = Job.read(INSTALLED.resolve(tool));
        Request machine = Request.builder()
                .target(new Target.Machine())
                .warnings(System.out::println)
                .build();
        if (work.equals("refused")) {
            assertThatExceptionOfType(RequestException.class)
                    .isThrownBy(() -> Script.parse(tool, program, List.of())
                            .attach(machine)
                            .close())
                    .withMessageContaining(expected.pattern());
            return;
        }

        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (Script.Running running = Script.parse(tool, program, List.of()).attach(machine)) {
            FutureTask<Boolean> writing = new FutureTask<>(() -> running.writeTo(out));
            new Thread(writing).start();
            environment.put("FIXTURES", FIXTURES.toString());
            start("bash", "-c", work).succeeds();
            running.stop();
            writing.get();
        }
        assertThat(out.toString(UTF_8)).containsPattern(expected);
    }
}
