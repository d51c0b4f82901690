package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.linux.proc.Task;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What to attach, and where. Each source of events is handed its own part.
 *
 * @param faults which page faults: true for major ones, false for minor
 * @param requests the requests that are events
 * @param readsSockets whether the bytes of sockets are taken, from which requests are read
 * @param firstProbe what records call its first probe; 0 unless it is an addition to a running trace
 * @param notices what the user should know of the choices made
 * @param claims what it shares with the trace's other plans whose events have the same name
 */
public record Plan(
        Request request,
        Scope scope,
        SyscallPlan syscalls,
        Probes probes,
        Set<Boolean> faults,
        List<EventSpec.Requests> requests,
        boolean readsSockets,
        Timing timing,
        ContextFields context,
        Optional<Actions> script,
        int firstProbe,
        List<String> notices,
        Recipe recipe,
        Claims claims) {

    private static final String TOO_LATE = "patches are placed only as a trace begins";

    /** What a plan has been made from, so that it can be made again for other files. */
    public sealed interface Recipe {
        default int firstProbe() {
            return 0;
        }

        /** The events of the request. */
        record Asked() implements Recipe {}

        record Added(List<EventSpec> events, int firstProbe) implements Recipe {}

        record Scripted(Clauses script) implements Recipe {}
    }

    /** The probes for the files that newcomers have, those files that are new, and why other probes are missing there. */
    public record Extension(Optional<Probes> probes, List<ProbedFile> files, Set<String> failures) {}

    /** A command that is about to be executed, in a process that already exists. */
    public record Launch(int pid, Path program) {
        /** The files of code that it will start with: its program, or a script's interpreter, and then the libraries. */
        public List<String> files() {
            try {
                return ObjectFinder.forCommand(this).allOfInterpreter().stream()
                        .map(ObjectFinder.Found::name)
                        .toList();
            } catch (InvalidPathException e) {
                // A file can name a library by bytes that this JVM cannot make a path of.
                return List.of();
            }
        }
    }

    /** Throws {@link RequestException} for whatever cannot be found. */
    public static Plan of(Request request, Scope scope) {
        return of(request, scope, new Recipe.Asked(), new Claims(), Optional.empty());
    }

    /** Plans the same again with breakpoints alone, when the target has turned out not to take patches. */
    public Plan withoutPatches(String reason) {
        return of(request, scope, recipe, new Claims(), Optional.of(reason));
    }

    /** Plans a script, whose probes take the place of the request's events. */
    public static Plan of(Request request, Scope scope, Clauses script) {
        return of(
                request, scope, new Recipe.Scripted(script), new Claims(), Optional.of("a script runs in the kernel"));
    }

    /**
     * Plans more events for the trace that this plan has begun. Short names and bound probes are for these processes.
     *
     * @param shared the claims of the live plans, whose events the new one must not repeat
     */
    public Plan addition(List<EventSpec> events, List<Task> processes, int first, Claims shared) {
        Scope now = scope.withProcesses(scope.cgroups().isPresent() ? scope.presentProcesses() : processes);
        return of(request, now, new Recipe.Added(events, first), shared, Optional.of(TOO_LATE));
    }

    /** Plans this plan's probes again, for the files that have come since. */
    public Extension extension(Newcomers newcomers) {
        // A script's clauses are compiled together, so each needs its file, though that may be another process's.
        Scope now = scope.withProcesses(script.isPresent() ? scope.presentProcesses() : newcomers.processes());
        Recipe again =
                recipe instanceof Recipe.Scripted(Clauses clauses) ? new Recipe.Scripted(clauses.again()) : recipe;
        synchronized (claims) {
            try (ProbePlanner planner = new ProbePlanner(request, now, claims, firstProbe, Optional.of(newcomers))) {
                planner.refusePatches(TOO_LATE);
                try {
                    Probes more = of(request, now, planner, again).probes;
                    List<ProbedFile> files = more.files().stream()
                            .filter(file -> !file.sites().isEmpty() && newcomers.bring(file.path()))
                            .toList();
                    claims.add(firstProbe, more, files);
                    return new Extension(Optional.of(more).filter(_ -> !files.isEmpty()), files, planner.failures());
                } catch (RequestException e) {
                    return new Extension(
                            Optional.empty(),
                            List.of(),
                            planner.hasNewFiles() ? Set.of(requireNonNull(e.getMessage())) : planner.failures());
                }
            }
        }
    }

    private static Plan of(Request request, Scope scope, Recipe recipe, Claims claims, Optional<String> whyNoPatches) {
        synchronized (claims) {
            try (ProbePlanner planner =
                    new ProbePlanner(request, scope, claims, recipe.firstProbe(), Optional.empty())) {
                whyNoPatches.ifPresent(planner::refusePatches);
                Plan plan = of(request, scope, planner, recipe);
                claims.add(plan.firstProbe, plan.probes, plan.probes.files());
                return plan;
            }
        }
    }

    private static Plan of(Request request, Scope scope, ProbePlanner probes, Recipe recipe) {
        return switch (recipe) {
            case Recipe.Asked _ -> {
                // The --inside probes are added first, so that a probe at the entry of such a call is inside it.
                request.selection().inside().forEach(probes::add);
                List<EventSpec> events = request.mode() instanceof Mode.Analysis analysis
                        ? AnalysisEvents.of(analysis, request, probes)
                        : AnalysisEvents.asked(request);
                yield of(request, scope, probes, events, Optional.empty(), recipe);
            }
            case Recipe.Added added -> of(request, scope, probes, added.events(), Optional.empty(), recipe);
            case Recipe.Scripted(Clauses script) -> {
                script.probes(probes.routines()).forEach(clause -> probes.addAny(clause, script));
                Actions actions = script.compile(probes.routines());
                if (actions.profiles().isEmpty()) {
                    probes.awaitTexts();
                }
                yield of(request, scope, probes, List.of(), Optional.of(actions), recipe);
            }
        };
    }

    private static Plan of(
            Request request,
            Scope scope,
            ProbePlanner probes,
            List<EventSpec> events,
            Optional<Actions> script,
            Recipe recipe) {
        int first = recipe.firstProbe();
        Timing timing = recipe instanceof Recipe.Asked ? Timing.of(request, scope) : Timing.NONE;
        List<EventSpec.Syscalls> syscalls = new ArrayList<>();
        Set<Boolean> faults = new HashSet<>();
        List<EventSpec.Requests> requests = new ArrayList<>();
        for (EventSpec event : events) {
            switch (event) {
                case EventSpec.Syscalls some -> syscalls.add(some);
                case EventSpec.Probe probe -> probes.add(probe);
                case EventSpec.Between between -> {
                    if (first != 0) {
                        throw new RequestException(
                                "a span between two probes cannot be added to a running trace; give it as the trace starts");
                    }
                    AnalysisEvents.markedProbes(
                                    between, request.selection().betweens().indexOf(between) + 1)
                            .forEach(probes::add);
                }
                case EventSpec.Faults(boolean major) -> faults.add(major);
                case EventSpec.Requests some -> requests.add(some);
            }
        }
        BitSet ids = SyscallChoice.of(syscalls, !request.selection().paths().isEmpty());
        probes.values.requireSense(ids);
        boolean readsRequests = RequestEvents.plan(request, requests, !ids.isEmpty(), probes);
        // The hooks serve all of a trace's processes, so an addition that is bound to some has only their probes.
        boolean isForSome = first != 0
                && ProbePlanner.binds(request, scope)
                && !scope.processes().isEmpty();
        List<String> notices = new ArrayList<>();
        Map<Integer, SyscallFilter> filters = SyscallFilter.compile(syscalls, ids, notices);
        SyscallPlan ofSyscalls = SyscallPlan.of(request, scope, ids, filters, first != 0, probes.routines());
        return new Plan(
                request,
                scope,
                ofSyscalls,
                probes.finish(),
                Set.copyOf(faults),
                List.copyOf(requests),
                readsRequests && !isForSome,
                timing,
                ContextFields.of(request.details().context()),
                script,
                first,
                Stream.concat(notices.stream(), probes.notices().stream()).toList(),
                recipe,
                probes.claims);
    }

    public UprobePlan uprobes() {
        return new UprobePlan(
                probes,
                scope.processes(),
                scope.launch()
                        .map(Launch::pid)
                        .filter(_ -> request.targeting().target().isEmpty()),
                request.selection().staysInside(),
                probes.showsCalls() && script.isEmpty());
    }

    public PatchPlan patches() {
        return new PatchPlan(
                probes,
                scope.launch().map(launch -> List.of(new Task(launch.pid()))).orElse(scope.processes()),
                scope.launch().isPresent(),
                request.selection().minDuration().toNanos(),
                sendsEvents(),
                summarisesInKernel(),
                request.mode().summary().map(Mode.Summary::grouping).orElse(Request.Grouping.TOGETHER),
                request.mode().nests());
    }

    /** Whether any probe is one of those that see the plaintext of TLS. */
    public boolean readsTls() {
        return probes.expected().tls()
                || probes.all().stream().anyMatch(probe -> TlsProbes.roleOf(probe) != Abi.TLS_NONE);
    }

    /** Whether every wait is an event of its own, since a stage has to place each in time. */
    public boolean takesEachWait() {
        return request.mode().stalls().isPresent()
                || !request.selection().insideRequests().isEmpty();
    }

    public boolean isAddition() {
        return firstProbe != 0;
    }

    /** Whether the BPF programs keep each call until it returns. */
    public boolean pairsCalls() {
        return probes.opensCalls() && (script.isEmpty() || !probes.usesTrampoline());
    }

    /** Whether probes in user code go into single processes. */
    public boolean bindsProbes() {
        return ProbePlanner.binds(request, scope);
    }

    /** Whether the BPF programs make the summary. */
    public boolean summarisesInKernel() {
        return request.mode().summary().isPresent() && !SummaryValues.needEvents(request);
    }

    /** Whether syscalls and probes have their user stacks, as those of Go's locks do. */
    public boolean eventsHaveUserStacks() {
        return request.details().userStacks() || (timing.timesLocks() && !probes.isEmpty()) || findsLeaks();
    }

    public boolean findsLeaks() {
        return request.mode() instanceof Mode.Leaks;
    }

    /** Whether any stack has frames in user code. */
    public boolean followsMappings() {
        return eventsHaveUserStacks()
                || timing.isOn()
                || script.filter(Actions::namesUserCode).isPresent();
    }

    public boolean takesStacks() {
        return request.details().takesStacks()
                || findsLeaks()
                || timing.isOn()
                || script.filter(Actions::namesCode).isPresent();
    }

    /** Whether a probe or a syscall has a filter, or values to compute. */
    public boolean evaluates() {
        return probes.routines().size() > 1 || probes.expected().isAny() || syscalls.takesFilters();
    }

    public boolean sendsEvents() {
        return request.mode().deliversEvents() || !summarisesInKernel();
    }
}
