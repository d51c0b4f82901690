package dev.dowse.language.script.compile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.dowse.language.script.syntax.Macro;
import dev.dowse.language.script.syntax.Program;
import dev.dowse.language.script.syntax.ScriptParser;
import dev.dowse.language.script.syntax.ScriptText;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The part of the standard library that is written in the language itself, in library.bt. */
final class Library {
    /** The library's places are counted from here, beyond those of any script. */
    static final int ORIGIN = 1 << 30;

    private static final String FILE = "library.bt";
    private static final String TEXT = read();
    private static final Map<String, Program> PARSED = new ConcurrentHashMap<>();

    private Library() {}

    private static String read() {
        try (InputStream in = requireNonNull(Library.class.getResourceAsStream(FILE))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The macros of a name. The file is not parsed for a script that uses none. */
    static List<Macro> named(String name) {
        return TEXT.contains("macro " + name + "(")
                ? program().macros().stream()
                        .filter(macro -> macro.name().equals(name))
                        .toList()
                : List.of();
    }

    static Program program() {
        return PARSED.computeIfAbsent(FILE, _ -> {
            Program program = ScriptParser.parse(new ScriptText(FILE, TEXT, List.of()), ORIGIN);
            program.mistakes().forEach(mistake -> {
                throw new IllegalStateException(FILE + " has a mistake at " + (mistake.position() - ORIGIN), mistake);
            });
            return program;
        });
    }
}
