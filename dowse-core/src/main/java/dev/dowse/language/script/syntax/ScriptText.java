package dev.dowse.language.script.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The text of a script, with its parameters. {@code name} is what messages call it, and may be its file's. */
public record ScriptText(String name, String text, List<String> parameters) {
    private static final int MOST_QUOTED = 160;
    private static final int MOST_OF_HEADER = 4 << 20;

    public ScriptText {
        text = cleaned(text);
        parameters = List.copyOf(parameters);
    }

    private static String cleaned(String saved) {
        return saved.replaceFirst("\\A\uFEFF", "").replaceAll("\r\n?", "\n");
    }

    static String read(Path header) throws IOException {
        if (Files.size(header) > MOST_OF_HEADER) {
            throw new IOException("it is over 4 MB");
        }
        return cleaned(new String(Files.readAllBytes(header), UTF_8));
    }

    /** Where its own headers are. */
    Path folder() {
        return Path.of(name.substring(0, name.lastIndexOf('/') + 1));
    }

    /** Whether a parameter is one for {@code getopt()}. In a script without that, all are positional. */
    private boolean isOption(String parameter) {
        return parameter.startsWith("--") && parameter.length() > 2 && text.contains("getopt");
    }

    public List<String> positional() {
        return parameters.stream().filter(parameter -> !isOption(parameter)).toList();
    }

    /** The parameters of the form {@code --name=value} by their names, with nothing for a plain {@code --name}. */
    public Map<String, Optional<String>> options() {
        Map<String, Optional<String>> options = new LinkedHashMap<>();
        parameters.stream()
                .filter(this::isOption)
                .map(parameter -> parameter.substring(2).split("=", 2))
                .forEach(halves ->
                        options.put(halves[0], Arrays.stream(halves).skip(1).findFirst()));
        return options;
    }

    /** A positional parameter, counted from 1; empty if there are fewer. */
    public Optional<String> parameter(int number) {
        return positional().stream().skip(number - 1).findFirst();
    }

    public RequestException refusal(ExpressionException mistake) {
        return refusal(mistake.position(), requireNonNull(mistake.getMessage()));
    }

    /** A line and a column, each counted from 1. */
    public record Position(String name, long line, int column) {
        @Override
        public String toString() {
            return name + ":" + line + ":" + column;
        }
    }

    private int withinText(int place) {
        return Math.min(place, text.stripTrailing().length());
    }

    public Position position(int place) {
        int at = withinText(place);
        return new Position(
                name,
                text.chars().limit(at).filter(c -> c == '\n').count() + 1,
                text.codePointCount(text.lastIndexOf('\n', at - 1) + 1, at) + 1);
    }

    /** An error with the line and the column of a place, and that line to point into. */
    public RequestException refusal(int place, String problem) {
        int at = withinText(place);
        int start = text.lastIndexOf('\n', at - 1) + 1;
        int end = text.indexOf('\n', at) < 0 ? text.length() : text.indexOf('\n', at);
        int from = Math.max(start, Math.min(at - MOST_QUOTED / 2, end - MOST_QUOTED));
        return new RequestException(
                position(at) + ": " + problem,
                text.substring(from, Math.min(end, from + MOST_QUOTED)).replace('\t', ' '),
                at - from);
    }
}
