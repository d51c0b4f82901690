package dev.dowse.cli.script;

import dev.dowse.request.RequestException;
import java.util.List;
import java.util.regex.Pattern;

/** Splits a command that was given as one argument. Quotes keep words together, and nothing else is special. */
final class CommandWords {
    private static final Pattern WORD = Pattern.compile("(?:[^\\s'\"]++|'[^']*+'|\"[^\"]*+\")++");
    private static final Pattern QUOTED = Pattern.compile("(['\"])(.*?)\\1", Pattern.DOTALL);

    private CommandWords() {}

    static List<String> of(String line) {
        if (line.isBlank() || !WORD.matcher(line).replaceAll("").isBlank()) {
            throw new RequestException(
                    line.isBlank()
                            ? "the command of -c is empty; name a program"
                            : "a quote in the command of -c is never closed; close it");
        }
        return WORD.matcher(line)
                .results()
                .map(word -> QUOTED.matcher(word.group()).replaceAll("$2"))
                .toList();
    }
}
