package dev.dowse.cli.session.definition;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.dowse.Tracer;
import dev.dowse.cli.console.Folders;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.Charsets;
import org.apache.commons.io.input.BOMInputStream;

/** Reads a session file: on each line a word, and perhaps a value. */
public final class SessionParser {
    private static final int LARGEST = 4 << 20;
    private static final Pattern SIZE = Pattern.compile("(\\d{1,10}) ?([KMG]?)(I?B)?");
    private static final Set<String> FLAGS =
            Set.of("machine", "nobody", "follow", "snapshot", "started", "disabled", "overwrite");
    private static final List<String> OF_SESSIONS = List.of(
            "format",
            "session",
            "output",
            "pid",
            "tid",
            "cgroup",
            "user",
            "cpu",
            "machine",
            "nobody",
            "follow",
            "comm",
            "exclude-pid",
            "snapshot",
            "trigger",
            "started");
    private static final List<String> OF_CHANNELS =
            List.of("channel", "disabled", "overwrite", "buffer-size", "rotate", "keep", "context", "event", "name");

    private record Line(int number, String word, String value) {}

    private final String source;
    private final Path folder;
    private final boolean looksUp;
    private int current;

    private SessionParser(String source, Path folder, boolean looksUp) {
        this.source = source;
        this.folder = folder;
        this.looksUp = looksUp;
    }

    /** Parses what {@link SessionText} has written. */
    public static Definition parse(String text) {
        return new SessionParser("a session's state", Path.of("/"), false).read(text);
    }

    /** Reads a file that a user may have written. With {@code looksUp}, all that it names has to exist. */
    public static Definition load(Path file, boolean looksUp) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(LARGEST + 1);
            if (bytes.length > LARGEST) {
                throw new RequestException(
                        file + " is over 4 MB, so it is no session file; give one that 'dowse session save' wrote");
            }
            String text = decode(bytes);
            return new SessionParser(
                            file.toString(),
                            requireNonNull(file.toAbsolutePath().getParent()),
                            looksUp)
                    .read(text);
        } catch (CharacterCodingException e) {
            throw new RequestException(file + " is not UTF-8 text; save it as that", e);
        } catch (IOException e) {
            throw new RequestException("cannot read " + file + ": " + Folders.explain(e) + "; give a session file", e);
        }
    }

    private static String decode(byte[] bytes) throws IOException {
        BOMInputStream in = BOMInputStream.builder()
                .setByteArray(bytes)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        return new InputStreamReader(
                        in, Charsets.toCharset(in.getBOMCharsetName(), UTF_8).newDecoder())
                .readAllAsString();
    }

    private Definition read(String text) {
        try {
            List<List<Line>> parts = split(lines(text), "channel");
            Definition session = session(parts.getFirst());
            for (List<Line> part : parts.subList(1, parts.size())) {
                if (session.find(at(part.getFirst())).isPresent()) {
                    throw new RequestException("there is a channel of this name already; give it another");
                }
                session = session.with(channel(part, session));
            }
            return session;
        } catch (RequestException e) {
            String message = source + (current == 0 ? "" : ":" + current) + ": " + e.getMessage();
            throw e.excerpt()
                    .map(at -> new RequestException(message, at.text(), at.position()))
                    .orElseGet(() -> new RequestException(message, e));
        }
    }

    private List<Line> lines(String text) {
        List<Line> lines = new ArrayList<>();
        for (String line : text.lines().toList()) {
            current++;
            if (line.indexOf(0) >= 0) {
                throw new RequestException("it has a NUL character; save it as UTF-8 text");
            }
            String[] parts = withoutComment(line).strip().split("\\h+", 2);
            String word = parts[0].toLowerCase(Locale.ROOT);
            if (word.isEmpty()) {
                continue;
            }
            if (word.equals("format") && parts.length == 2 && number(parts[1]) > SessionText.FORMAT) {
                throw new RequestException("it has format " + parts[1] + ", and this dowse reads up to "
                        + SessionText.FORMAT + "; use a newer dowse");
            }
            if (!OF_SESSIONS.contains(word) && !OF_CHANNELS.contains(word)) {
                throw new RequestException("no line begins with '" + word.substring(0, Math.min(40, word.length()))
                        + "'; use " + String.join(", ", OF_SESSIONS) + "; or for a channel "
                        + String.join(", ", OF_CHANNELS));
            }
            if (FLAGS.contains(word) != (parts.length == 1)) {
                throw new RequestException("'" + word
                        + (parts.length == 1
                                ? "' needs a value; give one"
                                : "' takes no value; write it alone, or leave it out"));
            }
            lines.add(new Line(current, word, parts.length == 1 ? "" : parts[1]));
        }
        return lines;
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
    private static List<List<Line>> split(List<Line> lines, String word) {
        List<List<Line>> parts = new ArrayList<>(List.of(new ArrayList<>()));
        for (Line line : lines) {
            if (line.word().equals(word)) {
                parts.add(new ArrayList<>());
            }
            parts.getLast().add(line);
        }
        return parts;
    }

    /** Returns a line's value, and makes it the line that errors are blamed on from now on. */
    private String at(Line line) {
        current = line.number();
        return line.value();
    }

    private <T> List<T> all(List<Line> lines, String word, Function<String, T> reader) {
        return lines.stream()
                .filter(line -> line.word().equals(word))
                .map(line -> reader.apply(at(line)))
                .toList();
    }

    private <T> Optional<T> one(List<Line> lines, String word, Function<String, T> reader) {
        List<T> all = all(lines, word, reader);
        if (all.size() > 1) {
            throw new RequestException("'" + word + "' is given twice; keep one");
        }
        return all.stream().findFirst();
    }

    private boolean has(List<Line> lines, String word) {
        return !all(lines, word, value -> value).isEmpty();
    }

    private void requireOnly(List<Line> lines, Predicate<String> isRight) {
        for (Line line : lines) {
            if (!isRight.test(line.word())) {
                at(line);
                String place = OF_SESSIONS.contains(line.word())
                        ? "before the first 'channel'"
                        : line.word().equals("name") ? "below an 'event'" : "below a 'channel'";
                throw new RequestException("'" + line.word() + "' is out of place; put it " + place);
            }
        }
    }

    private Definition session(List<Line> lines) {
        requireOnly(lines, OF_SESSIONS::contains);
        current = 0;
        String name = one(lines, "session", given -> {
                    Definition.requireName("a session", given);
                    return given;
                })
                .orElseThrow(
                        () -> new RequestException("it names no session; begin it with a line such as 'session web'"));
        Path output = one(lines, "output", this::path).orElseGet(() -> Definition.usualOutput(name));
        SessionScope scope = scope(lines);
        boolean takesSnapshots = has(lines, "snapshot");
        boolean isStarted = has(lines, "started");
        List<String> triggers = all(lines, "trigger", event -> event(event, scope));
        return new Definition(name, output, scope, takesSnapshots, triggers, List.of(), isStarted);
    }

    private SessionScope scope(List<Line> lines) {
        List<Target> targets = new ArrayList<>();
        Set<Integer> pids = new LinkedHashSet<>(all(lines, "pid", id -> running(id, true)));
        Set<Integer> tids = new LinkedHashSet<>(all(lines, "tid", id -> running(id, false)));
        if (!pids.isEmpty() || !tids.isEmpty()) {
            targets.add(new Target.Running(pids, tids));
        }
        Set<Integer> cpus = Set.copyOf(all(lines, "cpu", SessionParser::number));
        if (!cpus.isEmpty()) {
            targets.add(lookUp(new Target.Cpus(cpus)));
        }
        targets.addAll(all(lines, "cgroup", path -> lookUp(new Target.Cgroup(path(path)))));
        targets.addAll(all(lines, "user", name -> lookUp(new Target.User(unquoted(name)))));
        targets.addAll(all(lines, "machine", _ -> new Target.Machine()));
        if (targets.size() + (has(lines, "nobody") ? 1 : 0) > 1) {
            throw new RequestException(
                    "this is a second target; keep one of pid and tid, cpu, cgroup, user, machine and nobody");
        }
        return new SessionScope(
                targets.stream().findFirst(),
                has(lines, "nobody"),
                has(lines, "follow"),
                all(lines, "comm", SessionParser::unquoted),
                all(lines, "exclude-pid", SessionParser::number));
    }

    private int running(String text, boolean isProcess) {
        int id = number(text);
        lookUp(isProcess ? Target.process(id) : new Target.Running(Set.of(), Set.of(id)));
        return id;
    }

    private Target lookUp(Target target) {
        lookUp(Request.builder().target(target).event("none"));
        return target;
    }

    private void lookUp(Request.Builder request) {
        if (looksUp) {
            Tracer.check(request.build());
        }
    }

    private String event(String text, SessionScope scope) {
        String event = Rule.withAbsolutePaths(text, folder);
        lookUp(scope.request().event(event));
        return event;
    }

    private Channel channel(List<Line> lines, Definition session) {
        requireOnly(lines, OF_CHANNELS::contains);
        List<List<Line>> parts = split(lines, "event");
        requireOnly(parts.getFirst(), word -> !word.equals("name"));
        Channel channel = session.newChannel(at(lines.getFirst())).enabled(!has(parts.getFirst(), "disabled"));
        channel = channel.withBuffer(new Channel.Buffer(
                one(lines, "buffer-size", SessionParser::size).orElse(0L),
                has(lines, "overwrite") || session.takesSnapshots(),
                one(lines, "rotate", SessionParser::size).orElse(0L),
                one(lines, "keep", SessionParser::number).orElse(0)));
        channel = channel.withContext(all(lines, "context", name -> {
            lookUp(session.scope().request().context(name));
            return name;
        }));
        for (List<Line> part : parts.subList(1, parts.size())) {
            String event = event(at(part.getFirst()), session.scope());
            boolean isEnabled = !has(part, "disabled");
            channel = channel.with(new Rule(event, one(part, "name", name -> name), isEnabled));
        }
        return channel;
    }

    private Path path(String text) {
        try {
            return Folders.resolve(folder, unquoted(text));
        } catch (InvalidPathException e) {
            throw new RequestException("this is no path: " + e.getReason() + "; give another", e);
        }
    }

    private static String unquoted(String text) {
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

    private static int number(String text) {
        if (!text.matches("\\d{1,9}")) {
            throw new RequestException("'" + text + "' is not a number; give one, alone on its line");
        }
        return Integer.parseInt(text);
    }

    private static long size(String text) {
        Matcher size = SIZE.matcher(text.toUpperCase(Locale.ROOT));
        if (!size.matches()) {
            throw new RequestException("'" + text + "' is not a size; give one such as 512K or 64M");
        }
        return Math.min(Long.parseLong(size.group(1)), 1L << 32)
                << (size.group(2).isEmpty() ? 0 : 10 + 10 * SessionText.UNITS.indexOf(size.group(2)));
    }
}
