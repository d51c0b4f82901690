package dev.dowse.plan;

import dev.dowse.decode.syscall.PathFilter;
import dev.dowse.event.stream.Label;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.PathBytes;
import dev.dowse.linux.sys.TargetFiles;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What to attach, and where.
 *
 * @param syscalls the ids of the chosen syscalls
 * @param syscallFilters those of them that are taken only under a condition
 * @param errors the errors to keep; empty to keep every call
 * @param faults which page faults: true for major ones, false for minor
 * @param firstProbe what records call its first probe; 0 unless it is an addition to a running trace
 * @param notices what the user should know of the choices made
 */
public record Plan(
        Request request,
        Scope scope,
        BitSet syscalls,
        Map<Integer, SyscallFilter> syscallFilters,
        BitSet errors,
        Optional<PathFilter> paths,
        Probes probes,
        Set<Boolean> faults,
        Timing timing,
        ContextFields context,
        Optional<Actions> script,
        int firstProbe,
        List<String> notices) {

    /** A command that is about to be executed, in a process that already exists. */
    public record Launch(int pid, Path program) {}

    /** Throws {@link RequestException} for whatever cannot be found. */
    public static Plan of(Request request, Optional<Launch> launch) {
        Scope scope = Scope.of(request, launch);
        try (ProbePlanner probes = new ProbePlanner(request, scope, List.of())) {
            return of(request, scope, probes);
        }
    }

    /** A script's probes take the place of the request's events. */
    public static Plan of(Request request, Optional<Launch> launch, Clauses script) {
        Scope scope = Scope.of(request, launch);
        try (ProbePlanner probes = new ProbePlanner(request, scope, List.of())) {
            script.probes(probes.routines()).forEach(probes::addAny);
            Actions actions = script.compile(probes.routines());
            if (actions.profiles().isEmpty()) {
                probes.awaitTexts();
            }
            return of(request, scope, probes, List.of(), Timing.NONE, Optional.of(actions), 0);
        }
    }

    private static Plan of(Request request, Scope scope, ProbePlanner probes) {
        // First, so that a probe at the entry of such a call is inside it.
        request.inside().forEach(probes::add);
        boolean takesAll = request.events().isEmpty() && !request.offCpu() && !request.onCpu();
        return of(
                request,
                scope,
                probes,
                takesAll ? EventSpec.parse("all") : request.events(),
                Timing.of(request, scope),
                Optional.empty(),
                0);
    }

    /**
     * More events for the trace that this plan has begun. Short names and bound probes are for these processes.
     *
     * @param earlier those whose events these are not to repeat
     */
    public Plan addition(List<EventSpec> events, List<Task> processes, int first, List<Plan> earlier) {
        Scope now = scope.withProcesses(processes);
        try (ProbePlanner planner = new ProbePlanner(request, now, earlier)) {
            return of(request, now, planner, events, Timing.NONE, Optional.empty(), first);
        }
    }

    private static Plan of(
            Request request,
            Scope scope,
            ProbePlanner probes,
            List<EventSpec> events,
            Timing timing,
            Optional<Actions> script,
            int first) {
        List<EventSpec.Syscalls> syscalls = new ArrayList<>();
        Set<Boolean> faults = new HashSet<>();
        for (EventSpec event : events) {
            switch (event) {
                case EventSpec.Syscalls some -> syscalls.add(some);
                case EventSpec.Probe probe -> probes.add(probe);
                case EventSpec.Faults(boolean major) -> faults.add(major);
            }
        }
        BitSet ids = SyscallChoice.of(syscalls, !request.paths().isEmpty());
        List<String> notices = new ArrayList<>();
        Map<Integer, SyscallFilter> filters = SyscallFilter.compile(syscalls, ids, notices);
        return new Plan(
                request,
                scope,
                ids,
                filters,
                SyscallChoice.errors(request),
                pathFilter(request.paths()),
                probes.finish(),
                Set.copyOf(faults),
                timing,
                ContextFields.of(request.context()),
                script,
                first,
                Stream.concat(notices.stream(), probes.notices().stream()).toList());
    }

    public boolean isAddition() {
        return firstProbe != 0;
    }

    /** Whether the BPF programs keep each call until it returns. */
    public boolean pairsCalls() {
        return probes.opensCalls() && (script.isEmpty() || !probes.usesTrampoline());
    }

    /** The syscalls that are added to a trace share their hooks, so a filter may come later. */
    public boolean filtersSyscalls() {
        return !syscallFilters.isEmpty() || (isAddition() && !syscalls.isEmpty());
    }

    /** Whether probes in user code go into single processes. */
    public boolean bindsProbes() {
        return ProbePlanner.binds(request, scope);
    }

    /** A path is wanted as it was typed, and as descriptors will show it. */
    private static Optional<PathFilter> pathFilter(List<Path> paths) {
        Set<String> wanted = new LinkedHashSet<>();
        for (Path path : paths) {
            wanted.add(asShown(path.toAbsolutePath().normalize()));
            wanted.add(asShown(TargetFiles.realPath(path)));
        }
        return wanted.isEmpty() ? Optional.empty() : Optional.of(new PathFilter(List.copyOf(wanted), Plan::realFolder));
    }

    private static String asShown(Path path) {
        byte[] bytes = PathBytes.of(path);
        return Label.ofBytes(bytes, 0, bytes.length).text();
    }

    /** The links in /proc and /dev lead elsewhere for dowse than for the target. */
    private static String realFolder(String folder) {
        try {
            return folder.matches("(?s)/+(proc|dev)/.*") ? folder : asShown(TargetFiles.realPath(Path.of(folder)));
        } catch (InvalidPathException e) {
            return folder;
        }
    }

    /** A summary by path or by stack has to be made from events, since only they show those. */
    public boolean summarisesInKernel() {
        return request.summary().isPresent() && paths.isEmpty() && !request.takesStacks();
    }

    /** Whether any stack has frames in user code. */
    public boolean followsMappings() {
        return request.userStacks()
                || timing.isOn()
                || script.filter(Actions::namesUserCode).isPresent();
    }

    public boolean takesStacks() {
        return request.takesStacks()
                || timing.isOn()
                || script.filter(Actions::namesCode).isPresent();
    }

    public boolean sendsEvents() {
        return request.deliversEvents() || !summarisesInKernel();
    }
}
