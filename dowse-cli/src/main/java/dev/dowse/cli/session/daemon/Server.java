package dev.dowse.cli.session.daemon;

import dev.dowse.TraceException;
import dev.dowse.cli.console.Folders;
import dev.dowse.cli.session.definition.Definition;
import dev.dowse.cli.session.definition.SessionParser;
import dev.dowse.cli.session.definition.SessionText;
import dev.dowse.cli.session.protocol.Registry;
import dev.dowse.cli.session.protocol.Wire;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A session's process: it answers its owner's commands on a Unix socket, until the session is destroyed. */
public final class Server {
    private final Registry registry;
    private final String name;
    private final LiveSession session;
    private final ServerSocketChannel socket;
    private final Consumer<String> log;
    private final CountDownLatch ended = new CountDownLatch(1);
    private boolean isDestroyed;

    private Server(Registry registry, LiveSession session, ServerSocketChannel socket, Consumer<String> log) {
        this.registry = registry;
        this.name = session.definition().name();
        this.log = log;
        this.session = session;
        this.socket = socket;
    }

    /** Starts a session, and returns once it is as defined. If this throws, no session is left. */
    public static Server start(Registry registry, Definition definition, Consumer<String> log)
            throws IOException, InterruptedException {
        ServerSocketChannel socket = registry.alone(() -> claim(registry, definition));
        try {
            Server server = new Server(registry, new LiveSession(definition, log), socket, log);
            server.change(definition.started(false), definition);
            registry.choose(definition.name());
            Thread.ofPlatform().name("dowse-socket").daemon().start(server::accept);
            return server;
        } catch (IOException | RuntimeException e) {
            leave(registry, definition.name(), socket);
            throw e;
        }
    }

    /**
     * Starts a session in a process that {@code Session#create} has launched: reads the definition from {@code in}, and
     * replies on {@code out}. Empty if the session could not start.
     */
    public static Optional<Server> startFor(Registry registry, InputStream in, OutputStream out, Consumer<String> log)
            throws IOException {
        List<Server> started = new ArrayList<>();
        Definition definition = SessionParser.parse(Wire.read(in).getFirst());
        List<String> reply = reply(
                () -> {
                    started.add(start(registry, definition, log));
                    return Optional.of(List.of());
                },
                () -> started.stream()
                        .flatMap(server -> server.session.takeMessages().stream())
                        .toList());
        try {
            Wire.write(out, reply);
        } catch (IOException e) {
            log.accept("the command that made this session has gone: " + e.getMessage());
        }
        return started.stream().findFirst();
    }

    private static ServerSocketChannel claim(Registry registry, Definition definition) throws IOException {
        String name = definition.name();
        if (registry.answers(name)) {
            throw new RequestException("there is a session '" + name + "' already; give another name, or destroy it");
        }
        for (String other : registry.names()) {
            if (registry.lastKnown(other)
                            .filter(known -> known.output().equals(definition.output()))
                            .isPresent()
                    && registry.answers(other)) {
                throw new RequestException(
                        "session " + other + " writes to " + definition.output() + "; give -o another folder");
            }
        }
        UnixDomainSocketAddress address = registry.socket(name);
        Files.deleteIfExists(address.getPath());
        ServerSocketChannel listener =
                ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address, 1024);
        Files.setPosixFilePermissions(address.getPath(), PosixFilePermissions.fromString("rw-------"));
        registry.remember(definition.started(false));
        return listener;
    }

    public void awaitEnd() throws InterruptedException {
        ended.await();
    }

    private void accept() {
        while (socket.isOpen()) {
            try {
                SocketChannel peer = socket.accept();
                Thread.ofPlatform().name("dowse-command").daemon().start(() -> serve(peer));
            } catch (IOException e) {
                // The socket has been closed, or descriptors have run out for now.
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
            }
        }
    }

    private void serve(SocketChannel peer) {
        boolean isLast = false;
        try (peer) {
            OutputStream out = Channels.newOutputStream(peer);
            if (!Wire.isOwnUser(peer)) {
                Wire.write(out, List.of(Wire.Result.FAILED.name(), "", "only the user who made a session can use it"));
                return;
            }
            List<String> request = Wire.read(Channels.newInputStream(peer));
            // Messages are kept for a command that will show them.
            boolean isQuiet = request.equals(List.of(Wire.Verb.DESCRIBE.name()));
            List<String> reply = reply(() -> answer(request), isQuiet ? List::of : session::takeMessages);
            isLast = request.equals(List.of(Wire.Verb.DESTROY.name())) && !socket.isOpen();
            Wire.write(out, reply);
        } catch (IOException e) {
            // The command has gone, or only wanted to know whether this process lives.
        } finally {
            if (isLast) {
                ended.countDown();
            }
        }
    }

    private interface Work {
        /** The texts of the reply; empty if the request was for a definition that has changed since. */
        Optional<List<String>> run() throws IOException, InterruptedException;
    }

    private static List<String> reply(Work work, Supplier<List<String>> messages) {
        Wire.Result result;
        List<String> texts;
        try {
            Optional<List<String>> answer = work.run();
            result = answer.isPresent() ? Wire.Result.DONE : Wire.Result.OUTDATED;
            texts = answer.orElse(List.of());
        } catch (IOException | InterruptedException | RuntimeException e) {
            result = e instanceof RequestException ? Wire.Result.REFUSED : Wire.Result.FAILED;
            boolean isExpected =
                    e instanceof RequestException || e instanceof TraceException || e instanceof IOException;
            texts = List.of(
                    isExpected ? String.valueOf(e.getMessage()) : "the session's process did not expect this: " + e);
        }
        String said =
                messages.get().stream().map(line -> line.replace('\n', ' ')).collect(Collectors.joining("\n"));
        return Stream.concat(Stream.of(result.name(), said), texts.stream()).toList();
    }

    private Optional<List<String>> answer(List<String> request) throws IOException, InterruptedException {
        return switch (Wire.Verb.valueOf(request.getFirst())) {
            case DESCRIBE ->
                Optional.of(Stream.concat(
                                Stream.of(
                                        SessionText.of(session.definition()),
                                        Long.toString(ProcessHandle.current().pid())),
                                session.failures().stream())
                        .toList());
            case ACCOUNT ->
                Optional.of(session.accounts().entrySet().stream()
                        .flatMap(each -> Stream.of(each.getKey(), each.getValue()))
                        .toList());
            case EXPORTS -> Optional.of(session.exports());
            case CHANGE ->
                change(SessionParser.parse(request.get(1)), SessionParser.parse(request.get(2)))
                        ? Optional.of(List.of())
                        : Optional.empty();
            case RETRY -> {
                session.retry();
                yield Optional.of(List.of());
            }
            case ROTATE ->
                Optional.of(session.rotate().stream().map(Path::toString).toList());
            case SNAPSHOT ->
                Optional.of(List.of(session.snapshot(given(request.get(1)).map(Path::of), given(request.get(2)))));
            case DESTROY -> {
                destroy();
                yield Optional.of(List.of());
            }
        };
    }

    private static Optional<String> given(String text) {
        return Optional.of(text).filter(some -> !some.isEmpty());
    }

    private synchronized boolean change(Definition expected, Definition wanted)
            throws IOException, InterruptedException {
        if (isDestroyed) {
            throw new RequestException("session " + name + " has just been destroyed; create it again");
        }
        boolean isDone = session.change(expected, wanted);
        try {
            registry.remember(session.definition());
        } catch (IOException e) {
            log.accept("cannot note the session's state in " + registry.folder() + ": " + Folders.explain(e));
        }
        return isDone;
    }

    private synchronized void destroy() throws IOException, InterruptedException {
        if (!isDestroyed) {
            change(session.definition(), session.definition().started(false));
            session.endExport();
            isDestroyed = true;
            leave(registry, name, socket);
        }
    }

    private static void leave(Registry registry, String name, ServerSocketChannel socket) throws IOException {
        registry.alone(() -> {
            registry.forget(name);
            socket.close();
            return name;
        });
    }

    /** Ends the session in good order, as for a signal. */
    public void end() {
        try {
            destroy();
        } catch (IOException | InterruptedException | RuntimeException e) {
            log.accept("while ending: " + e.getMessage());
        } finally {
            ended.countDown();
        }
    }
}
