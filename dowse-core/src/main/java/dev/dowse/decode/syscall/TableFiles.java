package dev.dowse.decode.syscall;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads this package's tables: lines of words, where '#' starts a comment line and an indented line continues one. */
final class TableFiles {
    private TableFiles() {}

    static List<String> lines(String resource) {
        String text;
        try (InputStream in = requireNonNull(TableFiles.class.getResourceAsStream(resource), resource)) {
            text = new String(in.readAllBytes(), US_ASCII).replace("\n    ", " ");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        List<String> lines = new ArrayList<>();
        for (int start = 0, end; (end = text.indexOf('\n', start)) >= 0; start = end + 1) {
            if (end > start && text.charAt(start) != '#') {
                lines.add(text.substring(start, end));
            }
        }
        return lines;
    }

    /** A map from each line's first word to the rest of it. */
    static Map<String, String> byFirstWord(String resource) {
        Map<String, String> rows = new LinkedHashMap<>();
        for (String line : lines(resource)) {
            int space = (line + " ").indexOf(' ');
            rows.put(line.substring(0, space), line.substring(space).strip());
        }
        return rows;
    }

    static List<String> words(String text) {
        List<String> words = new ArrayList<>();
        for (String word : text.split(" ", -1)) {
            if (!word.isEmpty()) {
                words.add(word);
            }
        }
        return words;
    }
}
