package dev.dowse.cli.session.definition;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.dowse.Tracer;
import dev.dowse.cli.console.Folders;
import dev.dowse.request.LabelSelector;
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
            Set.of("machine", "nobody", "pods", "follow", "snapshot", "profile", "started", "disabled", "overwrite");
    private static final List<String> OF_SESSIONS =
            List.of(("format session output pid tid process unit container pod pods"
                            + " namespace label cgroup user cpu machine nobody follow comm exclude-pid snapshot trigger prometheus"
                            + " otlp profile profile-frequency profile-rotate profile-keep started")
                    .split(" ", -1));
    private static final List<String> OF_CHANNELS =
            List.of("channel", "disabled", "overwrite", "buffer-size", "rotate", "keep", "context", "event", "name");

    private final String source;
    private final Path folder;
    private final boolean looksUp;
    private final Lines.Blame blame = new Lines.Blame();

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
            List<Lines> parts = Lines.of(text, blame, SessionParser::check).split("channel");
            Definition session = session(parts.getFirst());
            for (Lines part : parts.subList(1, parts.size())) {
                if (session.find(part.head()).isPresent()) {
                    throw new RequestException("there is a channel of this name already; give it another");
                }
                Channel channel = channel(part, session);
                part.head();
                session = session.with(channel);
            }
            return session;
        } catch (RequestException e) {
            String message = source + (blame.number == 0 ? "" : ":" + blame.number) + ": " + e.getMessage();
            throw e.excerpt()
                    .map(at -> new RequestException(message, at.text(), at.position()))
                    .orElseGet(() -> new RequestException(message, e));
        }
    }

    private static void check(Lines.Line line) {
        String word = line.word();
        boolean isAlone = line.value().isEmpty();
        if (word.equals("format") && !isAlone && Lines.number(line.value()) > SessionText.FORMAT) {
            throw new RequestException("it has format " + line.value() + ", and this dowse reads up to "
                    + SessionText.FORMAT + "; use a newer dowse");
        }
        if (!OF_SESSIONS.contains(word) && !OF_CHANNELS.contains(word)) {
            throw new RequestException("no line begins with '" + word.substring(0, Math.min(40, word.length()))
                    + "'; use " + String.join(", ", OF_SESSIONS) + "; or for a channel "
                    + String.join(", ", OF_CHANNELS));
        }
        if (FLAGS.contains(word) != isAlone) {
            throw new RequestException("'" + word
                    + (isAlone ? "' needs a value; give one" : "' takes no value; write it alone, or leave it out"));
        }
    }

    private static void requireOnly(Lines lines, Predicate<String> isRight) {
        lines.refuse(word -> {
            String place = OF_SESSIONS.contains(word)
                    ? "before the first 'channel'"
                    : word.equals("name") ? "below an 'event'" : "below a 'channel'";
            return isRight.test(word) ? Optional.empty() : Optional.of("is out of place; put it " + place);
        });
    }

    private Definition session(Lines lines) {
        requireOnly(lines, OF_SESSIONS::contains);
        blame.number = 0;
        String name = lines.one("session", given -> {
                    Definition.requireName("a session", given);
                    return given;
                })
                .orElseThrow(
                        () -> new RequestException("it names no session; begin it with a line such as 'session web'"));
        Path output = lines.one("output", this::path).orElseGet(() -> Definition.usualOutput(name));
        SessionScope scope = scope(lines);
        Exports exports = new Exports(
                lines.one("prometheus", address -> Exports.checkedAddress(Lines.unquoted(address))),
                lines.one("otlp", url -> Exports.checkedUrl(Lines.unquoted(url))));
        Optional<ContinuousProfile> profile = profile(lines, exports);
        boolean takesSnapshots = lines.has("snapshot");
        boolean isStarted = lines.has("started");
        List<String> triggers = lines.all("trigger", event -> event(event, scope));
        return new Definition(name, output, scope, takesSnapshots, triggers, exports, profile, List.of(), isStarted);
    }

    private SessionScope scope(Lines lines) {
        List<Target> targets = new ArrayList<>();
        listed(lines).ifPresent(targets::add);
        Set<Integer> cpus = Set.copyOf(lines.all("cpu", Lines::number));
        if (!cpus.isEmpty()) {
            targets.add(lookUp(new Target.Cpus(cpus)));
        }
        targets.addAll(named(lines, "unit", Target::unit));
        targets.addAll(named(lines, "container", Target::container));
        targets.addAll(named(lines, "pod", Target::pod));
        pods(lines).ifPresent(targets::add);
        targets.addAll(lines.all("cgroup", path -> lookUp(new Target.Cgroup(path(path)))));
        targets.addAll(named(lines, "user", Target.User::new));
        targets.addAll(lines.all("machine", _ -> new Target.Machine()));
        if (targets.size() + (lines.has("nobody") ? 1 : 0) > 1) {
            throw new RequestException("this is a second target; keep one of pid, tid and process together, unit,"
                    + " container, pod, pods, cpu, cgroup, user, machine and nobody");
        }
        return new SessionScope(
                targets.stream().findFirst(),
                lines.has("nobody"),
                lines.has("follow"),
                lines.all("comm", Lines::unquoted),
                lines.all("exclude-pid", Lines::number));
    }

    private List<Target> named(Lines lines, String word, Function<String, Target> targetOf) {
        return lines.all(word, name -> lookUp(targetOf.apply(Lines.unquoted(name))));
    }

    /** The processes and threads that are given one by one. */
    private Optional<Target> listed(Lines lines) {
        Set<Integer> pids = new LinkedHashSet<>(lines.all("pid", id -> running(id, true)));
        Set<Integer> tids = new LinkedHashSet<>(lines.all("tid", id -> running(id, false)));
        named(lines, "process", Target::named);
        Set<String> names = new LinkedHashSet<>(lines.all("process", Lines::unquoted));
        Optional<Target.Running> ids =
                pids.isEmpty() && tids.isEmpty() ? Optional.empty() : Optional.of(new Target.Running(pids, tids));
        return names.isEmpty() ? ids.map(Target.class::cast) : Optional.of(new Target.Named(names, ids));
    }

    private Optional<Target> pods(Lines lines) {
        lines.requireFlag("pods", List.of("namespace", "label"));
        LabelSelector labels =
                new LabelSelector(lines.all("label", selector -> LabelSelector.parse(Lines.unquoted(selector))).stream()
                        .flatMap(selector -> selector.requirements().stream())
                        .toList());
        Target pods = new Target.Pods(new LinkedHashSet<>(lines.all("namespace", Lines::unquoted)), labels);
        return lines.one("pods", _ -> lookUp(pods));
    }

    private static Optional<ContinuousProfile> profile(Lines lines, Exports exports) {
        lines.requireFlag("profile", List.of("profile-frequency", "profile-rotate", "profile-keep"));
        ContinuousProfile.Draft draft = new ContinuousProfile.Draft();
        lines.one("profile-frequency", hertz -> draft.frequency(Lines.number(Lines.unquoted(hertz))));
        lines.one("profile-rotate", time -> draft.rotate(Lines.unquoted(time)));
        lines.all("profile-keep", amount -> draft.keep(Lines.unquoted(amount)));
        return lines.has("profile") ? Optional.of(draft.finish(exports)) : Optional.empty();
    }

    private int running(String text, boolean isProcess) {
        int id = Lines.number(text);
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

    private Channel channel(Lines lines, Definition session) {
        requireOnly(lines, OF_CHANNELS::contains);
        List<Lines> parts = lines.split("event");
        requireOnly(parts.getFirst(), word -> !word.equals("name"));
        Channel channel =
                session.newChannel(lines.head()).enabled(!parts.getFirst().has("disabled"));
        channel = channel.withBuffer(new Channel.Buffer(
                lines.one("buffer-size", SessionParser::size).orElse(0L),
                lines.has("overwrite") || session.takesSnapshots(),
                lines.one("rotate", SessionParser::size).orElse(0L),
                lines.one("keep", Lines::number).orElse(0)));
        channel = channel.withContext(lines.all("context", name -> {
            lookUp(session.scope().request().context(name));
            return name;
        }));
        for (Lines part : parts.subList(1, parts.size())) {
            String event = event(part.head(), session.scope());
            boolean isEnabled = !part.has("disabled");
            channel = channel.with(new Rule(event, part.one("name", name -> name), isEnabled));
        }
        return channel;
    }

    private Path path(String text) {
        try {
            return Folders.resolve(folder, Lines.unquoted(text));
        } catch (InvalidPathException e) {
            throw new RequestException("this is no path: " + e.getReason() + "; give another", e);
        }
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
