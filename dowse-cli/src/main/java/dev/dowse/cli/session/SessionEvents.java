package dev.dowse.cli.session;

import dev.dowse.Tracer;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.session.definition.Channel;
import dev.dowse.cli.session.definition.Definition;
import dev.dowse.cli.session.definition.Rule;
import dev.dowse.cli.session.definition.SessionScope;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that switch a session's events. */
final class SessionEvents {
    private SessionEvents() {}

    static String absolute(String events) {
        return Rule.withAbsolutePaths(events, Path.of("").toAbsolutePath());
    }

    private abstract static class Change implements Callable<Integer> {
        @Option(
                names = {"-e", "--event"},
                paramLabel = "EVENT",
                description = "As for 'dowse trace'.")
        List<String> events = new ArrayList<>();

        @Parameters(
                paramLabel = "NAME",
                arity = "0..1",
                split = ",",
                description = "Tracepoints or syscalls, which can be globs; or the name of a probe.")
        List<String> names = new ArrayList<>();

        @Option(names = "--syscall", description = "NAME is a syscall.")
        boolean areSyscalls;

        @Option(names = "--tracepoint", hidden = true)
        boolean areTracepoints;

        @Option(
                names = {"-a", "--all", "--all-events"},
                description = "All of them.")
        boolean all;

        @Option(
                names = {"-c", "--channel"},
                paramLabel = "NAME",
                description = "By default the only one, or channel0.")
        @Nullable
        String channel;

        @Mixin
        final SessionChoice choice = new SessionChoice();

        void requireSome() {
            if (areSyscalls && areTracepoints) {
                throw new RequestException("--syscall and --tracepoint each need a command of their own; give one");
            }
            if (events.isEmpty() && names.isEmpty() && !all) {
                throw new RequestException("no event was named; give -e EVENT, --syscall NAME, a tracepoint, or --all");
            }
        }
    }

    @CommandLine.Command(
            description = "Add events to a session, or switch them on again. The others go on without a gap.",
            sortOptions = false,
            footer = {
                "",
                "Examples:",
                "  dowse session enable-event -e 'call:./app:parse(req->len) if duration > 1ms'",
                "  dowse session enable-event -k --syscall openat,close",
                "  dowse session enable-event -k sched_switch --filter 'prev_comm == \"web*\"'",
                "  dowse session enable-event -k --userspace-probe=/usr/bin/app:parse my_parse"
            })
    static final class Enable extends Change {
        @Option(
                names = "--userspace-probe",
                paramLabel = "PLACE",
                description = "[elf:]PATH:FUNCTION or sdt:PATH:PROVIDER:MARKER, recorded as NAME.")
        private @Nullable String userProbe;

        @Option(names = "--probe", paramLabel = "FUNCTION", description = "A kprobe, recorded as NAME.")
        private @Nullable String probe;

        @Option(
                names = "--function",
                paramLabel = "FUNCTION",
                description = "A kprobe and a kretprobe: NAME_entry and NAME_return.")
        private @Nullable String function;

        @Option(
                names = {"-f", "--filter"},
                paramLabel = "EXPR",
                description = "Only where this is true.")
        private @Nullable String filter;

        @Override
        public Integer call() throws IOException {
            requireSome();
            List<Rule> rules = new ArrayList<>();
            Definition changed = choice.find().change(session -> {
                Channel into = channel != null && session.find(channel).isEmpty()
                        ? session.newChannel(channel)
                        : session.channel(Optional.ofNullable(channel));
                rules.clear();
                rules.addAll(rules(into));
                SessionScope living = session.scope().living();
                for (Rule rule : rules) {
                    Request.Builder request = living.request().event(rule.event());
                    into.context().forEach(request::context);
                    Tracer.check(request.build());
                    into = into.with(rule);
                }
                return session.with(into);
            });
            rules.forEach(rule -> Messages.say("enabled " + rule.label() + " in session " + changed.name()));
            return 0;
        }

        private List<Rule> rules(Channel into) {
            List<String> places = Stream.of(
                            Optional.ofNullable(userProbe).map(LttngSyntax::userProbe),
                            Optional.ofNullable(probe).map(name -> "kprobe:" + name),
                            Optional.ofNullable(function).map(name -> "kprobe:" + name + ",kretprobe:" + name))
                    .flatMap(Optional::stream)
                    .toList();
            if (places.size() + (areSyscalls ? 1 : 0) > 1) {
                throw new RequestException(
                        "--syscall, --userspace-probe, --probe and --function each need a command of their own; give one");
            }
            if (!places.isEmpty() && (names.size() != 1 || all)) {
                throw new RequestException("a probe is recorded under one name; give it as the last argument");
            }
            Stream<Rule> own = events.stream().map(event -> rule(event, Optional.empty()));
            Stream<Rule> others = !places.isEmpty()
                    ? Stream.of(rule(places.getFirst(), Optional.of(names.getFirst())))
                    : (all ? Stream.of("*") : names.stream()).flatMap(name -> named(name, into));
            return Stream.concat(own, others).toList();
        }

        private Stream<Rule> named(String name, Channel into) {
            if (areSyscalls) {
                return Stream.of(rule(name.equals("*") ? "all" : name, Optional.empty()));
            }
            Optional<Rule> known = into.rules().stream()
                    .filter(rule -> rule.name().equals(Optional.of(name)))
                    .findFirst();
            if (known.isPresent() && filter == null) {
                return Stream.of(known.get().enabled(true));
            }
            Rule tracepoints = rule(LttngSyntax.tracepoints(name), Optional.empty());
            return all && filter == null && !areTracepoints
                    ? Stream.of(rule("all", Optional.empty()), tracepoints)
                    : Stream.of(tracepoints);
        }

        private Rule rule(String event, Optional<String> name) {
            return new Rule(absolute(filter == null ? event : LttngSyntax.filtered(event, filter)), name, true);
        }
    }

    @CommandLine.Command(
            description = "Switch events off, named as they were enabled. Their probes are taken out.",
            sortOptions = false,
            footer = {
                "",
                "Examples:",
                "  dowse session disable-event my_parse",
                "  dowse session disable-event -k --syscall close",
                "  dowse session disable-event -e call:libc:malloc"
            })
    static final class Disable extends Change {
        @Option(
                names = {"--probe", "--function"},
                hidden = true)
        private boolean areKernelProbes;

        @Option(names = "--userspace-probe", hidden = true)
        private boolean areUserProbes;

        @Override
        public Integer call() throws IOException {
            requireSome();
            Set<Rule> chosen = new LinkedHashSet<>();
            Definition changed = choice.find().change(session -> {
                Channel from = session.channel(Optional.ofNullable(channel));
                chosen.clear();
                if (all) {
                    from.rules().stream()
                            .filter(rule ->
                                    EventSpec.parse(rule.event()).stream().allMatch(this::isOfGivenType))
                            .forEach(chosen::add);
                }
                events.forEach(event -> chosen.addAll(find(from, event, exactlyOrAt(from, absolute(event)))));
                names.forEach(name -> chosen.addAll(find(from, name, named(from, name))));
                return chosen.isEmpty()
                        ? session
                        : session.with(from.withRules(rule -> chosen.contains(rule) ? rule.enabled(false) : rule));
            });
            chosen.forEach(rule -> Messages.say("disabled " + rule.label() + " in session " + changed.name()));
            return 0;
        }

        /** Whether an event is of a type that the options name. As in LTTng, a type narrows --all. */
        private boolean isOfGivenType(EventSpec event) {
            if (!areSyscalls && !areTracepoints && !areKernelProbes && !areUserProbes) {
                return true;
            }
            return switch (event) {
                case EventSpec.Syscalls _ -> areSyscalls;
                case EventSpec.Probe probe when probe.kind() == EventSpec.Probe.Kind.TRACEPOINT -> areTracepoints;
                case EventSpec.Probe probe -> probe.kind().isInKernel() ? areKernelProbes : areUserProbes;
                case EventSpec.Faults _, EventSpec.Between _, EventSpec.Requests _ -> false;
            };
        }

        private static Predicate<Rule> exactlyOrAt(Channel from, String event) {
            Predicate<Rule> exactly = rule -> EventSpec.parse(rule.event()).equals(EventSpec.parse(event));
            return from.rules().stream().anyMatch(exactly) ? exactly : rule -> rule.isAt(event);
        }

        private Predicate<Rule> named(Channel from, String name) {
            Predicate<Rule> direct = rule -> rule.name().equals(Optional.of(name)) || rule.isAt(name);
            if (areSyscalls || from.rules().stream().anyMatch(direct)) {
                return direct;
            }
            Optional<String> tracepoints = LttngSyntax.findTracepoints(name);
            return rule -> tracepoints.filter(rule::isAt).isPresent();
        }

        private static List<Rule> find(Channel from, String typed, Predicate<Rule> isMeant) {
            List<Rule> found = from.rules().stream().filter(isMeant).toList();
            if (found.isEmpty()) {
                throw new RequestException("channel " + from.name() + " has no event '" + typed
                        + "'; name one as 'dowse session status' shows it");
            }
            return found;
        }
    }
}
