package dev.dowse.language.script.syntax;

import static java.util.Objects.requireNonNull;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.request.RequestException;
import java.util.List;
import java.util.Optional;

/** The text of a script, with its positional parameters. {@code name} is what messages call it. */
public record ScriptText(String name, String text, List<String> parameters) {
    private static final int MOST_QUOTED = 160;

    public ScriptText {
        text = text.replaceFirst("\\A\uFEFF", "").replaceAll("\r\n?", "\n");
        parameters = List.copyOf(parameters);
    }

    /** A positional parameter, counted from 1; empty if there are fewer. */
    public Optional<String> parameter(int number) {
        return number <= parameters.size() ? Optional.of(parameters.get(number - 1)) : Optional.empty();
    }

    public RequestException refusal(ExpressionException mistake) {
        return refusal(mistake.position(), requireNonNull(mistake.getMessage()));
    }

    /** An error with the line and the column of a place, and that line to point into. */
    public RequestException refusal(int place, String problem) {
        int at = Math.min(place, text.stripTrailing().length());
        int start = text.lastIndexOf('\n', at - 1) + 1;
        int end = text.indexOf('\n', at) < 0 ? text.length() : text.indexOf('\n', at);
        long line = text.chars().limit(start).filter(c -> c == '\n').count() + 1;
        int from = Math.max(start, Math.min(at - MOST_QUOTED / 2, end - MOST_QUOTED));
        return new RequestException(
                name + ":" + line + ":" + (text.codePointCount(start, at) + 1) + ": " + problem,
                text.substring(from, Math.min(end, from + MOST_QUOTED)).replace('\t', ' '),
                at - from);
    }
}
