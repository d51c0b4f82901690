package dev.dowse.e2e;

import java.util.Objects;
import java.util.stream.Collectors;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The tools of Debian's bpftrace package, from where it installs them. They watch the whole machine. */
@Tag(Runner.SOAK)
@EnabledIfEnvironmentVariable(named = "DOWSE_GUEST", matches = "6\\.12")
class ScriptToolsTest extends EndToEnd {
    /** Each tool's line: its name, a command for it to see, and a pattern for what it then prints or is refused with. */
    private static final Map<String, List<String>> EXPECTED = Job.read(Path.of(System.getProperty("cases")).resolveSibling("debian-tools.txt"))
            .lines()
            .filter(line -> !line.startsWith("#"))
            .map(line -> List.of(line.split(" +:: +", 3)))
            .collect(Collectors.toMap(List::getFirst, columns -> columns));

    static List<String> tools() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("/usr/sbin"))) {
            String wanted = System.getenv().getOrDefault("DOWSE_TOOLS", "");
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.endsWith(".bt") && Pattern.compile(wanted).matcher(name).find())
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("tools")
    void unchanged(String tool) throws Exception {
        List<String> columns = Objects.requireNonNull(EXPECTED.get(tool), tool + " has no line");
        Pattern expected = Pattern.compile(columns.get(2), Pattern.MULTILINE);
        Job tracer = start(DOWSE, "script", "/usr/sbin/" + tool);
        if (columns.get(1).equals("refused")) {
            assertThat(tracer.status()).as(tracer.err()).isEqualTo(2);
            assertThat(tracer.err()).containsPattern(Pattern.quote(tool) + ":\\d+:\\d+: ").containsPattern(expected);
            return;
        }
        tracer.tracing();
        environment.put("FIXTURES", FIXTURES.toString());
        start("bash", "-c", columns.get(1)).succeeds();

        assertThat(tracer.signal("INT").succeeds().out()).as(tracer.err()).containsPattern(expected);
    }
}
