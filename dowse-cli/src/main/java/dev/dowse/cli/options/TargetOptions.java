package dev.dowse.cli.options;

import dev.dowse.request.LabelSelector;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options that say whom to trace. */
public final class TargetOptions {
    @Option(
            names = {"-p", "--pid"},
            paramLabel = "PID|NAME,...",
            hideParamSyntax = true,
            split = ",",
            description = "Running processes, with all their threads.")
    private List<String> processes = new ArrayList<>();

    @Option(
            names = {"-t", "--tid"},
            paramLabel = "TID",
            split = ",",
            converter = Quantities.Id.class,
            description = "Single threads.")
    private List<Integer> tids = new ArrayList<>();

    @Mixin
    private final ServiceOptions services = new ServiceOptions();

    @Option(names = "--cgroup", paramLabel = "PATH", description = "Everything in a cgroup, or below it.")
    private @Nullable Path cgroup;

    @Option(names = "--uid", paramLabel = "USER", description = "Everything that a user runs.")
    private @Nullable String user;

    @Option(names = "-u", paramLabel = "USER", description = "The same, if there is no command.")
    private @Nullable String shortUser;

    @Option(
            names = {"-C", "--cpu"},
            paramLabel = "CPUS",
            converter = Quantities.Cpus.class,
            description = "Everything on some CPUs, such as 0,2-3.")
    private Target.@Nullable Cpus cpus;

    @Option(
            names = {"-a", "--all-cpus"},
            description = "The whole machine.")
    private boolean machine;

    @Option(
            names = {"-f", "--follow", "--follow-forks"},
            description = "Also the descendants, old and new, probes too, until all have ended.")
    private boolean follow;

    @Option(names = "--no-inherit", description = "Do not follow a command's children at all.")
    private boolean noInherit;

    @Option(names = "--comm", paramLabel = "NAME", split = ",", description = "Only threads with these names.")
    private List<String> comms = new ArrayList<>();

    @Option(
            names = "--filter-pids",
            paramLabel = "PID",
            split = ",",
            converter = Quantities.Id.class,
            description = "Leave these processes out.")
    private List<Integer> excluded = new ArrayList<>();

    /**
     * Checks -u and --user. Beside a command, -u is in strace whom to run it as, and in perf whom to trace. The wrong
     * guess would run it as root. {@code runsAs} is the value of --user.
     */
    public void checkUsers(boolean hasCommand, @Nullable String runsAs) {
        if (runsAs != null && !hasCommand) {
            throw new RequestException(
                    "--user runs a command as " + runsAs + "; to trace that user's processes use -u");
        }
        if (shortUser != null && hasCommand) {
            throw new RequestException("with a command, -u can mean two things; give --user " + shortUser
                    + " to run the command as that user, or --uid " + shortUser
                    + " to trace all of that user's processes while it runs");
        }
    }

    public void applyTo(Request.Builder request) {
        int own = (int) ProcessHandle.current().pid();
        if (processes.stream().flatMap(item -> Stream.of(item.split("\\s+"))).anyMatch(Integer.toString(own)::equals)) {
            throw new RequestException(own + " is the tracer itself; name another process");
        }
        List<Target> targets = new ArrayList<>();
        listed(processes, tids).ifPresent(targets::add);
        targets.addAll(services.targets());
        if (cgroup != null) {
            targets.add(new Target.Cgroup(cgroup));
        }
        Stream.of(user, shortUser)
                .filter(Objects::nonNull)
                .distinct()
                .map(Target.User::new)
                .forEach(targets::add);
        if (cpus != null || machine) {
            targets.add(cpus != null ? cpus : new Target.Machine());
        }
        only(targets).ifPresent(request::target);
        if (follow && noInherit) {
            throw new RequestException("--follow follows children and --no-inherit does not; give one of them");
        }
        if (follow || noInherit) {
            request.children(follow ? Request.Children.EVERYTHING : Request.Children.NOTHING);
        }
        request.comms(comms).excludedPids(excluded);
    }

    /** The processes and threads that are given one by one. Spaces separate ids, as pidof prints them, but not names. */
    public static Optional<Target> listed(List<String> processes, List<Integer> tids) {
        Set<Integer> pids = new LinkedHashSet<>();
        Set<String> names = new LinkedHashSet<>();
        for (String item : processes) {
            if (item.matches("[-\\d\\s]*")) {
                Stream.of(item.strip().split("\\s+")).map(TargetOptions::pid).forEach(pids::add);
            } else {
                names.add(item.strip());
            }
        }
        Optional<Target.Running> ids = pids.isEmpty() && tids.isEmpty()
                ? Optional.empty()
                : Optional.of(new Target.Running(pids, new LinkedHashSet<>(tids)));
        return names.isEmpty() ? ids.map(Target.class::cast) : Optional.of(new Target.Named(names, ids));
    }

    /** Throws if more than one target has been given. */
    static Optional<Target> only(List<Target> targets) {
        if (targets.size() > 1) {
            throw new RequestException("there are two targets, " + describe(targets.get(0)) + " and "
                    + describe(targets.get(1)) + "; give one");
        }
        return targets.stream().findFirst();
    }

    private static int pid(String text) {
        try {
            return new Quantities.Id().convert(text);
        } catch (TypeConversionException e) {
            throw new RequestException("--pid: " + e.getMessage(), e);
        }
    }

    public static String describe(Target target) {
        return switch (target) {
            case Target.Running(Set<Integer> pids, Set<Integer> tids) ->
                Stream.of(list("process", "processes", pids), list("thread", "threads", tids))
                        .filter(part -> !part.isEmpty())
                        .collect(Collectors.joining(" and "));
            case Target.Named(Set<String> names, Optional<Target.Running> others) ->
                "the processes named " + String.join(", ", names)
                        + others.map(more -> " and " + describe(more)).orElse("");
            case Target.Unit(String name) -> "the unit " + name;
            case Target.Container(String name) -> "the container " + name;
            case Target.Pod pod -> "the pod " + pod;
            case Target.Pods(Set<String> namespaces, LabelSelector labels) ->
                "the pods" + (namespaces.isEmpty() ? "" : " in " + String.join(", ", namespaces))
                        + (labels.requirements().isEmpty() ? "" : " with " + labels);
            case Target.Cgroup(Path path) -> "the cgroup " + path;
            case Target.User(String name) -> "the user " + name;
            case Target.Cpus(Set<Integer> numbers) -> list("CPU", "CPUs", numbers);
            case Target.Machine _ -> "the whole machine";
        };
    }

    private static String list(String one, String many, Set<Integer> numbers) {
        return numbers.isEmpty()
                ? ""
                : numbers.stream()
                        .map(String::valueOf)
                        .collect(Collectors.joining(", ", (numbers.size() == 1 ? one : many) + " ", ""));
    }
}
