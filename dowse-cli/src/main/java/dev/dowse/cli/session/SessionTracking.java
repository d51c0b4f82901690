package dev.dowse.cli.session;

import dev.dowse.Tracer;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.options.Quantities;
import dev.dowse.cli.session.definition.Definition;
import dev.dowse.cli.session.definition.SessionScope;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The commands that change which processes a session traces. */
final class SessionTracking {
    private SessionTracking() {}

    private abstract static class Change implements Callable<Integer> {
        @Mixin
        private final SessionChoice choice = new SessionChoice();

        @Option(
                names = {"-p", "--pid", "--vpid"},
                paramLabel = "PID",
                arity = "0..1",
                split = ",",
                converter = Quantities.Id.class,
                description = "Processes, with all their threads.")
        List<Integer> pids = new ArrayList<>();

        @Option(
                names = {"-a", "--all"},
                description = "Every process.")
        boolean all;

        abstract SessionScope scopeOf(Definition session);

        @Override
        public Integer call() throws IOException {
            if (pids.isEmpty() != all) {
                throw new RequestException("give either processes, with -p PID, or --all");
            }
            Definition changed = choice.find().change(session -> {
                if (session.scope().isWide()) {
                    throw new RequestException(
                            "session " + session.name() + " traces " + SessionViews.describe(session.scope())
                                    + "; to track processes, create one with no target or with -p");
                }
                return session.with(scopeOf(session));
            });
            Messages.say("session " + changed.name() + " tracks " + SessionViews.describe(changed.scope()));
            return 0;
        }
    }

    @CommandLine.Command(
            description = "Add processes to those that a session traces. With --all, it is to trace the whole machine.",
            sortOptions = false,
            footer = {"", "Example:", "  dowse session track -s web -p 4711,4712"})
    static final class Track extends Change {
        @Override
        SessionScope scopeOf(Definition session) {
            if (all && session.isStarted()) {
                throw new RequestException(
                        "a session cannot turn to the whole machine while it records; stop it first");
            }
            if (all) {
                return session.scope().forMachine();
            }
            pids.forEach(pid -> Tracer.check(
                    Request.builder().target(Target.process(pid)).event("none").build()));
            Set<Integer> tracked = new LinkedHashSet<>(session.scope().pids());
            tracked.addAll(pids);
            return session.scope().with(tracked, session.scope().tids());
        }
    }

    @CommandLine.Command(
            description = "Take processes out of those that a session traces.",
            sortOptions = false,
            footer = {"", "Example:", "  dowse session untrack -s web -p 4712"})
    static final class Untrack extends Change {
        @Override
        SessionScope scopeOf(Definition session) {
            Set<Integer> tracked =
                    new LinkedHashSet<>(all ? Set.of() : session.scope().pids());
            for (int pid : pids) {
                if (!session.scope().pids().contains(pid)) {
                    throw new RequestException("session " + session.name() + " does not track " + pid
                            + "; 'dowse session status' shows what it does");
                }
                tracked.remove(pid);
            }
            return session.scope().with(tracked, session.scope().tids());
        }
    }
}
