package dev.dowse.cli.session.daemon;

import dev.dowse.Exporter;
import dev.dowse.cli.console.Folders;
import dev.dowse.cli.session.definition.Channel;
import dev.dowse.cli.session.definition.Definition;
import dev.dowse.cli.session.definition.Rule;
import dev.dowse.cli.session.definition.SessionScope;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes a session's definition true, and keeps it so. Any thread may use it, and they take turns. */
final class LiveSession {
    private static final int MOST_MESSAGES = 50;

    /** How often a session looks for processes by their name, while there are none. */
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(2);

    private static final Channel PROFILE =
            new Channel(Folders.CONTINUOUS_PROFILE, true, new Channel.Buffer(0, false, 0, 0), List.of(), List.of());

    private final Map<String, LiveChannel> channels = new LinkedHashMap<>();
    private final LiveChannel.Surroundings surroundings;
    private final Optional<LiveChannel> triggers;
    private final Optional<LiveChannel> profile;
    private final Deque<String> messages = new ArrayDeque<>();
    private final Consumer<String> log;

    /**
     * The tracked processes, by id. A handle knows when its process began, so a later one with the same id is not taken
     * for it.
     */
    private final Map<Integer, Optional<ProcessHandle>> tracked = new ConcurrentHashMap<>();

    private Definition definition;
    private boolean isOnMachine;
    private boolean isIdle;
    private boolean isWaiting;

    /** Makes a session that is stopped, whatever its definition says. Its export lasts through all its starts and stops. */
    LiveSession(Definition first, Consumer<String> log) {
        this.definition = first.started(false);
        this.log = log;
        Optional<Snapshots> snapshots =
                first.takesSnapshots() ? Optional.of(new Snapshots(first.output())) : Optional.empty();
        Optional<Exporter> exporter = first.exports().start(this::say);
        exporter.ifPresent(started -> started.destinations().forEach(this::say));
        this.surroundings =
                new LiveChannel.Surroundings(first.output(), snapshots, exporter, this::say, log, this::traceEnded);
        this.profile =
                first.profile().map(wanted -> new LiveChannel(PROFILE, surroundings, new Purpose.Profile(wanted)));
        this.triggers = snapshots.map(taker -> new LiveChannel(
                triggersOf(first),
                surroundings,
                new Purpose.Triggering(() -> new Triggers(taker, tracked::containsKey, this::say))));
    }

    private static Channel triggersOf(Definition session) {
        List<Rule> rules = session.triggers().stream()
                .map(event -> new Rule(event, Optional.empty(), true))
                .toList();
        return new Channel("triggers", true, new Channel.Buffer(1 << 20, false, 0, 0), List.of(), rules);
    }

    private void say(String message) {
        synchronized (messages) {
            // A message that comes all the time must not fill the log's disk either.
            if (messages.contains(message)) {
                return;
            }
            messages.add(message);
            if (messages.size() > MOST_MESSAGES) {
                messages.removeFirst();
            }
        }
        log.accept(message);
    }

    /** Removes and returns the messages that have gathered since the last call. */
    List<String> takeMessages() {
        synchronized (messages) {
            List<String> due = List.copyOf(messages);
            messages.clear();
            return due;
        }
    }

    synchronized Definition definition() {
        return definition;
    }

    /**
     * Applies a new definition. False, with nothing done, if the session is no longer as expected. If it throws, the
     * session is as it was.
     */
    synchronized boolean change(Definition expected, Definition wanted) throws IOException, InterruptedException {
        if (!expected.equals(definition)) {
            return false;
        }
        wanted.channels()
                .forEach(channel -> Optional.ofNullable(channels.get(channel.name()))
                        .ifPresent(live -> live.requireChangeable(channel)));
        if (definition.isStarted()
                && wanted.isStarted()
                && isOnMachine
                && definition.scope().isForMachineByDefault()
                && wanted.scope().target().isPresent()) {
            throw new RequestException("session " + wanted.name()
                    + " is tracing the whole machine; stop it, then track, and start it again");
        }
        boolean starts = wanted.isStarted() && !definition.isStarted();
        if (starts) {
            isOnMachine = wanted.scope().isForMachineByDefault();
        }
        try {
            become(wanted, starts);
        } catch (IOException | RuntimeException e) {
            become(expected, false);
            throw e;
        }
        definition = wanted;
        return true;
    }

    /** Starts what has failed again, with no gap in the rest. */
    synchronized void retry() throws IOException, InterruptedException {
        become(definition, definition.isStarted());
    }

    /** The channels, and the continuous profile. */
    private List<LiveChannel> counted() {
        return Stream.concat(channels.values().stream(), profile.stream()).toList();
    }

    /** A message for each channel that has failed, and for a snapshot. */
    synchronized List<String> failures() {
        return Stream.concat(
                        Stream.concat(counted().stream(), triggers.stream()).map(LiveChannel::failure),
                        Stream.of(surroundings.snapshots().flatMap(Snapshots::failure)))
                .flatMap(Optional::stream)
                .toList();
    }

    private void become(Definition wanted, boolean retries) throws IOException, InterruptedException {
        Optional<SessionScope> living = living(wanted.scope());
        Optional<SessionScope> scope = living.filter(_ -> wanted.isStarted());
        if (wanted.isStarted() && living.isEmpty() && !isIdle) {
            say("no process that session " + wanted.name()
                    + " tracks is running; it records nothing until 'dowse session track -p PID'");
        }
        isIdle = wanted.isStarted() && living.isEmpty();
        for (Map.Entry<String, LiveChannel> live : List.copyOf(channels.entrySet())) {
            if (wanted.find(live.getKey()).isEmpty()) {
                live.getValue().become(wanted.newChannel(live.getKey()), Optional.empty(), false);
                channels.remove(live.getKey());
            }
        }
        for (Channel channel : wanted.channels()) {
            channels.computeIfAbsent(
                            channel.name(),
                            _ -> new LiveChannel(channel, surroundings, new Purpose.Events(wanted::records)))
                    .become(channel, scope.filter(_ -> channel.isEnabled()), retries);
        }
        if (profile.isPresent()) {
            profile.get().become(PROFILE, scope, retries);
        }
        if (triggers.isPresent()) {
            triggers.get().become(triggersOf(wanted), scope, retries);
        }
        if (retries) {
            surroundings.snapshots().ifPresent(Snapshots::forgetFailure);
        }
    }

    /**
     * The scope without its ended processes; empty if there is nobody to trace. A session that has lost its processes
     * never falls back to the machine.
     */
    private Optional<SessionScope> living(SessionScope scope) {
        tracked.keySet().retainAll(scope.pids());
        Set<Integer> pids = scope.pids().stream()
                .filter(pid -> tracked.computeIfAbsent(pid, ProcessHandle::of)
                        .filter(ProcessHandle::isAlive)
                        .isPresent())
                .collect(Collectors.toSet());
        SessionScope living =
                scope.isWide() ? scope : scope.with(pids, scope.tids()).living();
        return living.target().isPresent() || (isOnMachine && scope.isForMachineByDefault())
                ? Optional.of(living)
                : Optional.empty();
    }

    /** A name stands for the next processes that have it, once those of its trace have all ended. */
    private synchronized void traceEnded() {
        if (isWaiting) {
            return;
        }
        try {
            while (!resume()) {
                isWaiting = true;
                wait(BETWEEN_LOOKS.toMillis());
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            say("after a trace ended: " + e.getMessage());
        } finally {
            isWaiting = false;
        }
    }

    /** Starts again what has ended; false if that has to wait for a process. */
    private boolean resume() throws IOException, InterruptedException {
        try {
            become(definition, false);
            return true;
        } catch (RequestException e) {
            if (!(definition.scope().target().orElse(null) instanceof Target.Named)) {
                throw e;
            }
            if (!isWaiting) {
                say("the processes of session " + definition.name() + " have ended; it waits for others of their name");
            }
            return false;
        }
    }

    synchronized Map<String, String> accounts() throws InterruptedException {
        Map<String, String> accounts = new LinkedHashMap<>();
        for (LiveChannel channel : counted()) {
            accounts.put(channel.name(), channel.account().toString());
        }
        return accounts;
    }

    /** Lines that say where the session exports to, and how much it has sent and dropped. */
    List<String> exports() {
        return surroundings.exporter().stream()
                .flatMap(exporter -> Stream.concat(exporter.destinations().stream(), exporter.accounts().stream()))
                .map(Object::toString)
                .toList();
    }

    /** Sends what is left, and stops listening. Call it once the session is stopped. */
    void endExport() {
        surroundings.exporter().ifPresent(exporter -> {
            exporter.close();
            exporter.accounts().forEach(account -> say(account.toString()));
        });
    }

    synchronized List<Path> rotate() throws InterruptedException {
        if (definition.takesSnapshots()) {
            throw new RequestException("session " + definition.name()
                    + " is a flight recorder, and has no files to rotate; use 'dowse session snapshot'");
        }
        List<Path> pieces = new ArrayList<>();
        for (LiveChannel channel : counted()) {
            channel.rotate().ifPresent(pieces::add);
        }
        if (pieces.isEmpty() && failures().isEmpty()) {
            throw new RequestException("session " + definition.name()
                    + " is not recording, so all its pieces are whole; there is nothing to rotate");
        }
        return pieces;
    }

    synchronized String snapshot(Optional<Path> folder, Optional<String> label)
            throws IOException, InterruptedException {
        return surroundings
                .snapshots()
                .orElseThrow(() -> new RequestException("session " + definition.name()
                        + " is no flight recorder; use 'dowse session rotate', or create one with --snapshot"))
                .take("it was asked for", folder.orElse(definition.output()), label);
    }
}
