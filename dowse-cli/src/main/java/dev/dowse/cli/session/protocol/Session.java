package dev.dowse.cli.session.protocol;

import dev.dowse.cli.session.definition.Definition;
import dev.dowse.cli.session.definition.SessionParser;
import dev.dowse.cli.session.definition.SessionText;
import dev.dowse.request.RequestException;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A session, as a command sees it. What its process has to say goes to {@code messages}. */
public final class Session {
    private static final Duration EXIT_WAIT = Duration.ofSeconds(10);

    /** A session's state. {@code pid} is empty if its process has died. Each failure is a message. */
    public record State(Definition definition, OptionalLong pid, List<String> failures) {}

    private final Registry registry;
    private final String name;
    private Consumer<String> messages = _ -> {};

    Session(Registry registry, String name) {
        this.registry = registry;
        this.name = name;
    }

    public Session sendMessagesTo(Consumer<String> receiver) {
        messages = receiver;
        return this;
    }

    /**
     * Starts a session's process, by a command that calls {@code Server#startFor}, and returns once it is as defined.
     */
    public static void create(Registry registry, Definition definition, List<String> command, Consumer<String> messages)
            throws IOException {
        Session session = new Session(registry, definition.name()).sendMessagesTo(messages);
        registry.socket(definition.name());
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(new File("/"))
                .redirectError(ProcessBuilder.Redirect.appendTo(
                        registry.log(definition.name()).toFile()));
        builder.environment().put("DOWSE_SESSIONS", registry.folder().toString());
        builder.environment().put("DOWSE_DETACH", "1");
        Process process = builder.start();
        try (OutputStream out = process.getOutputStream();
                InputStream in = process.getInputStream()) {
            Wire.write(out, List.of(SessionText.of(definition)));
            session.take(Wire.read(in));
        } catch (EOFException e) {
            throw new IOException("the session's process ended as it began; see " + registry.log(definition.name()), e);
        }
    }

    public String name() {
        return name;
    }

    public State state() throws IOException {
        List<String> reply;
        try {
            // A process that is dying still takes connections, so only a reply shows that it lives.
            reply = exchange(Wire.Verb.DESCRIBE);
        } catch (IOException e) {
            return new State(registry.lastKnown(name).orElseThrow(this::gone), OptionalLong.empty(), List.of());
        }
        List<String> texts = take(reply).orElseThrow();
        return new State(
                SessionParser.parse(texts.get(0)),
                OptionalLong.of(Long.parseLong(texts.get(1))),
                texts.subList(2, texts.size()));
    }

    /** Applies a change to the definition as it is at that moment, whatever other commands do, and gives the result. */
    public Definition change(UnaryOperator<Definition> change) throws IOException {
        while (true) {
            String seen = ask(Wire.Verb.DESCRIBE).orElseThrow().getFirst();
            Definition wanted = change.apply(SessionParser.parse(seen));
            if (ask(Wire.Verb.CHANGE, seen, SessionText.of(wanted)).isPresent()) {
                return wanted;
            }
        }
    }

    /** Starts what has failed again, if the session is started. */
    public void retry() throws IOException {
        ask(Wire.Verb.RETRY);
    }

    /** Each channel's totals as text, by its name. On return, all that has happened so far has been written. */
    public Map<String, String> accounts() throws IOException {
        List<String> reply = ask(Wire.Verb.ACCOUNT).orElseThrow();
        Map<String, String> accounts = new LinkedHashMap<>();
        for (int i = 0; i < reply.size(); i += 2) {
            accounts.put(reply.get(i), reply.get(i + 1));
        }
        return accounts;
    }

    /** Lines that say where the session exports to, and how much it has sent and dropped. */
    public List<String> exports() throws IOException {
        return ask(Wire.Verb.EXPORTS).orElseThrow();
    }

    /** Begins a new piece in each channel, and gives the pieces that have been ended. */
    public List<String> rotate() throws IOException {
        return ask(Wire.Verb.ROTATE).orElseThrow();
    }

    /** Takes a snapshot, and gives what to tell the user. */
    public String snapshot(Optional<Path> folder, Optional<String> label) throws IOException {
        return ask(
                        Wire.Verb.SNAPSHOT,
                        folder.map(path -> path.toAbsolutePath().toString()).orElse(""),
                        label.orElse(""))
                .orElseThrow()
                .getFirst();
    }

    /** Destroys the session, and returns when its process has ended. */
    public void destroy() throws IOException {
        OptionalLong pid = state().pid();
        if (pid.isEmpty()) {
            registry.alone(() -> {
                if (!registry.answers(name)) {
                    registry.forget(name);
                }
                return name;
            });
            return;
        }
        ask(Wire.Verb.DESTROY);
        // An ended process has no working directory, whether or not its parent has noticed.
        long deadline = System.nanoTime() + EXIT_WAIT.toNanos();
        while (Files.exists(Path.of("/proc/" + pid.getAsLong() + "/cwd")) && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
    }

    private Optional<List<String>> ask(Wire.Verb verb, String... texts) throws IOException {
        List<String> reply;
        try {
            reply = exchange(verb, texts);
        } catch (IOException e) {
            Definition last = registry.lastKnown(name).orElseThrow(this::gone);
            throw new IOException(
                    "the process of session " + name + " has died, and its probes are gone; what it recorded is in "
                            + last.output() + ", and 'dowse session destroy " + name + "' forgets the session",
                    e);
        }
        return take(reply);
    }

    private List<String> exchange(Wire.Verb verb, String... texts) throws IOException {
        try (SocketChannel server = SocketChannel.open(registry.socket(name))) {
            Wire.write(
                    Channels.newOutputStream(server),
                    Stream.concat(Stream.of(verb.name()), Arrays.stream(texts)).toList());
            return Wire.read(Channels.newInputStream(server));
        }
    }

    private RequestException gone() {
        return new RequestException("session " + name + " has just been destroyed; create it again");
    }

    private Optional<List<String>> take(List<String> reply) throws IOException {
        reply.get(1).lines().forEach(messages);
        return switch (Wire.Result.valueOf(reply.getFirst())) {
            case DONE -> Optional.of(reply.subList(2, reply.size()));
            case OUTDATED -> Optional.empty();
            case REFUSED -> throw new RequestException(reply.get(2));
            case FAILED -> throw new IOException(reply.get(2));
        };
    }
}
