package dev.dowse.cli.session.definition;

import dev.dowse.request.RequestException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Some lines of a session file, each a word and perhaps a value. An error is blamed on the line that was read last. */
final class Lines {
    record Line(int number, String word, String value) {}

    /** The number of the line that errors are blamed on; 0 for the whole file. All parts of a file share one. */
    static final class Blame {
        int number;
    }

    private final List<Line> lines = new ArrayList<>();
    private final Blame blame;

    private Lines(Blame blame) {
        this.blame = blame;
    }

    /** {@code check} sees each line as it is met. */
    static Lines of(String text, Blame blame, Consumer<Line> check) {
        Lines all = new Lines(blame);
        for (String line : text.lines().toList()) {
            blame.number++;
            if (line.indexOf(0) >= 0) {
                throw new RequestException("it has a NUL character; save it as UTF-8 text");
            }
            String[] parts = withoutComment(line).strip().split("\\h+", 2);
            if (!parts[0].isEmpty()) {
                all.lines.add(
                        new Line(blame.number, parts[0].toLowerCase(Locale.ROOT), parts.length == 1 ? "" : parts[1]));
                check.accept(all.lines.getLast());
            }
        }
        return all;
    }

    /** A comment begins with a # that follows a space, or nothing, and is not in double quotes. */
    private static String withoutComment(String line) {
        boolean isQuoted = false;
        for (int i = 0; i < line.length(); i++) {
            char c = line.charAt(i);
            if (c == '#' && !isQuoted && (i == 0 || Character.isWhitespace(line.charAt(i - 1)))) {
                return line.substring(0, i);
            }
            isQuoted ^= c == '"' && !line.startsWith("'\"'", i - 1);
            i += c == '\\' && isQuoted ? 1 : 0;
        }
        return line;
    }

    /** What comes before the first line with this word, and then a part for each such line. */
    List<Lines> split(String word) {
        List<Lines> parts = new ArrayList<>(List.of(new Lines(blame)));
        for (Line line : lines) {
            if (line.word().equals(word)) {
                parts.add(new Lines(blame));
            }
            parts.getLast().lines.add(line);
        }
        return parts;
    }

    private String at(Line line) {
        blame.number = line.number();
        return line.value();
    }

    /** The first line's value. */
    String head() {
        return at(lines.getFirst());
    }

    <T> List<T> all(String word, Function<String, T> reader) {
        return lines.stream()
                .filter(line -> line.word().equals(word))
                .map(line -> reader.apply(at(line)))
                .toList();
    }

    <T> Optional<T> one(String word, Function<String, T> reader) {
        List<T> all = all(word, reader);
        if (all.size() > 1) {
            throw new RequestException("'" + word + "' is given twice; keep one");
        }
        return all.stream().findFirst();
    }

    boolean has(String word) {
        return !all(word, value -> value).isEmpty();
    }

    /** Throws at the first line for whose word there is an objection. */
    void refuse(Function<String, Optional<String>> objection) {
        for (Line line : lines) {
            objection.apply(line.word()).ifPresent(problem -> {
                at(line);
                throw new RequestException("'" + line.word() + "' " + problem);
            });
        }
    }

    /** Throws if one of some words is there without the flag that it is a setting of. */
    void requireFlag(String flag, List<String> settings) {
        if (!has(flag)) {
            refuse(word -> Optional.of("is a setting of '" + flag + "'; add that line too")
                    .filter(_ -> settings.contains(word)));
        }
    }

    static String unquoted(String text) {
        if (!text.startsWith("\"")) {
            return text;
        }
        if (text.length() < 2 || !text.endsWith("\"")) {
            throw new RequestException("a double quote is never closed; close it at the end of the value");
        }
        return Pattern.compile("\\\\(.)")
                .matcher(text.substring(1, text.length() - 1))
                .replaceAll(escape -> Matcher.quoteReplacement(
                        escape.group(1).replace('n', '\n').replace('r', '\r')));
    }

    static int number(String text) {
        if (!text.matches("\\d{1,9}")) {
            throw new RequestException("'" + text + "' is not a number; give one, alone on its line");
        }
        return Integer.parseInt(text);
    }
}
