package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the plain-text cases in src/test/resources/cases; CONTRIBUTING.md has their notation. */
class CasesTest extends EndToEnd {
    static Stream<Named<List<String>>> paragraphs() throws IOException {
        try (Stream<Path> files = Files.list(Path.of(System.getProperty("cases")))) {
            return files.sorted().toList().stream()
                    .flatMap(file -> Arrays.stream(Job.read(file).split("\n\n", -1)))
                    .map(text -> text.lines().toList())
                    .map(lines -> Named.of(lines.getFirst().substring(2), lines));
        }
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("paragraphs")
    void cases(List<String> lines) throws IOException {
        environment.put("FIXTURES", FIXTURES.toString());
        environment.put("DOWSE", DOWSE);
        environment.put("INSTALLED", INSTALLED);
        Job job = start(
                "bash",
                "-c",
                "mkdir case && cd case && chmod a+rx . ..; dowse() { \"$DOWSE\" \"$@\"; }; exec 2>&1; "
                        + lines.get(1).substring("$ ".length()));
        int status = job.status();
        boolean expectsPending = lines.stream().anyMatch(line -> line.contains("continued"));
        String output = expectsPending ? job.out() : Job.asIfQuick(job.out());
        int wantedStatus = 0;
        for (String line : lines.subList(2, lines.size())) {
            String[] parts = line.split(" ", 2);
            if (parts[0].equals("status")) {
                wantedStatus = Integer.parseInt(parts[1]);
                continue;
            }
            long count = output.lines()
                    .filter(Pattern.compile(parts[1]).asPredicate())
                    .count();
            switch (parts[0]) {
                case "some" -> assertThat(count).as("%s%nin:%n%s", line, output).isPositive();
                case "only" -> assertThat(output).hasLineCount(1).containsPattern(parts[1]);
                default -> assertThat(count).as("%s%nin:%n%s", line, output).isEqualTo(Long.parseLong(parts[0]));
            }
        }
        assertThat(status).as(output).isEqualTo(wantedStatus);
    }
}
