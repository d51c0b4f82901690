package dev.dowse.e2e.support;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A script that traces the fixture {@code ./scripted}, and what it prints. In the files of src/test/resources/scripts, a
 * case is a line "# name", an optional line "with WORD... -- PARAMETER...", the script, a line "--" and the output.
 *
 * @param words {@code json}; {@code loud}, for no {@code -q}; {@code masked}, to show each digit as N; and the fixture's
 *     {@code stay} or {@code spin}
 */
public record ScriptCase(String name, List<String> words, List<String> parameters, String program, String output) {
    public static Stream<ScriptCase> in(String... files) {
        Path folder = Path.of(System.getProperty("cases")).resolveSibling("scripts");
        return Arrays.stream(files)
                .flatMap(file -> Arrays.stream(
                                Job.read(folder.resolve(file + ".txt")).split("(?m)^# ", -1))
                        .skip(1))
                .map(ScriptCase::parse);
    }

    private static ScriptCase parse(String text) {
        String[] halves = text.split("\n--\n", 2);
        List<String> lines = halves[0].lines().toList();
        boolean hasWords = lines.get(1).startsWith("with ");
        String[] with = (hasWords ? lines.get(1) : "").split(" -- ", 2);
        return new ScriptCase(
                lines.getFirst(),
                List.of(with[0].split(" ", -1)),
                with.length == 1 ? List.of() : List.of(with[1].split(" ", -1)),
                String.join("\n", lines.subList(hasWords ? 2 : 1, lines.size())),
                trimmed(halves[1]));
    }

    public boolean has(String word) {
        return words.contains(word);
    }

    public List<String> fixtureArguments() {
        return Stream.of("stay", "spin").filter(this::has).toList();
    }

    /** The same for dowse and for bpftrace. */
    public List<String> commandLine() {
        return Stream.of(
                        has("loud") ? List.<String>of() : List.of("-q"),
                        List.of("-f", has("json") ? "json" : "text", "-e", program),
                        List.of("-c", ("./scripted " + String.join(" ", fixtureArguments())).strip()),
                        parameters)
                .flatMap(List::stream)
                .toList();
    }

    /** All of an output that has to be equal. bpftrace puts blank lines among its JSON, and no blank between two buckets. */
    public String compared(String printed) {
        return has("json")
                ? printed.replaceAll("(?m)^\n", "").replace("},{", "}, {")
                : has("masked") ? printed.replaceAll("\\d", "N") : printed;
    }

    /** As a case's file has it: without blanks at the ends of lines, or blank lines around it. */
    public static String trimmed(String printed) {
        return printed.lines()
                .map(String::stripTrailing)
                .collect(Collectors.joining("\n"))
                .replaceAll("\\A\n+|\n+\\z", "");
    }

    @Override
    public String toString() {
        return name;
    }
}
