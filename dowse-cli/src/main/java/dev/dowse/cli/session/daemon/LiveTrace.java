package dev.dowse.cli.session.daemon;

import static java.util.Objects.requireNonNull;

import dev.dowse.Tracer;
import dev.dowse.cli.session.definition.Rule;
import dev.dowse.cli.session.definition.SessionScope;
import dev.dowse.event.Totals;
import dev.dowse.request.Request;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A tracer whose events and processes follow a definition, and the thread that takes its events. */
final class LiveTrace {
    interface Consumption {
        void of(Tracer tracer) throws IOException, InterruptedException;
    }

    private final Tracer tracer;
    private final Thread thread;
    private final Set<Integer> pids;
    private final Map<Rule, Tracer.Addition> additions = new HashMap<>();
    private volatile boolean isOver;
    private volatile @Nullable Exception failure;

    /** {@code ended} is called on a thread of its own when the events end, for whatever reason. */
    LiveTrace(Request request, Consumption consumption, Runnable ended) {
        tracer = Tracer.attach(request);
        pids = new HashSet<>(SessionScope.of(request).pids());
        thread = Thread.ofPlatform().name("dowse-channel").start(() -> {
            try {
                consumption.of(tracer);
            } catch (IOException | InterruptedException | RuntimeException e) {
                failure = e;
            } finally {
                isOver = true;
                Thread.ofPlatform().daemon().start(ended);
                tracer.close();
            }
        });
    }

    boolean isOver() {
        return isOver || tracer.hasEnded();
    }

    /** Why the trace's events could not be taken. */
    Optional<Exception> failure() {
        return Optional.ofNullable(failure);
    }

    /**
     * Tracks exactly these processes; false if the trace has ended meanwhile. It ends with its last process, so new
     * ones are added first.
     */
    boolean follow(Set<Integer> wanted) {
        for (int pid : wanted) {
            if (!pids.contains(pid) && !tracer.track(pid)) {
                return false;
            }
            pids.add(pid);
        }
        for (int pid : Set.copyOf(pids)) {
            if (!wanted.contains(pid)) {
                tracer.untrack(pid);
                pids.remove(pid);
            }
        }
        return true;
    }

    void enable(List<Rule> wanted) {
        for (Rule rule : wanted) {
            additions.computeIfAbsent(
                    rule,
                    _ -> rule.name()
                            .map(name -> tracer.add(rule.event(), name))
                            .orElseGet(() -> tracer.add(rule.event())));
        }
        for (Rule rule : Set.copyOf(additions.keySet())) {
            if (!wanted.contains(rule)) {
                requireNonNull(additions.remove(rule)).close();
            }
        }
    }

    Set<Integer> pids() {
        return Set.copyOf(pids);
    }

    Tracer tracer() {
        return tracer;
    }

    /** Stops the trace, and returns when all of its events have been taken, and its probes are gone. */
    Totals end() throws InterruptedException {
        try (tracer) {
            tracer.stop();
            thread.join();
            return tracer.flush();
        }
    }
}
