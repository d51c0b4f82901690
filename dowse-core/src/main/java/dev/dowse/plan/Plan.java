package dev.dowse.plan;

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
        List<String> notices) {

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
    public static Plan of(Request request, Optional<Launch> launch) {
        Scope scope = Scope.of(request, launch);
        try (ProbePlanner probes = new ProbePlanner(request, scope, List.of())) {
            return of(request, scope, probes);
        }
    }

    /** Plans the same again with breakpoints alone, when the target has turned out not to take patches. */
    public Plan withoutPatches(String reason) {
        try (ProbePlanner planner = new ProbePlanner(request, scope, List.of())) {
            planner.refusePatches(reason);
            return of(request, scope, planner);
        }
    }

    /** Plans a script, whose probes take the place of the request's events. */
    public static Plan of(Request request, Optional<Launch> launch, Clauses script) {
        Scope scope = Scope.of(request, launch);
        try (ProbePlanner probes = new ProbePlanner(request, scope, List.of())) {
            probes.refusePatches("a script runs in the kernel");
            script.probes(probes.routines()).forEach(probes::addAny);
            Actions actions = script.compile(probes.routines());
            if (actions.profiles().isEmpty()) {
                probes.awaitTexts();
            }
            return of(request, scope, probes, List.of(), Timing.NONE, Optional.of(actions), 0);
        }
    }

    private static Plan of(Request request, Scope scope, ProbePlanner probes) {
        // The --inside probes are added first, so that a probe at the entry of such a call is inside it.
        request.selection().inside().forEach(probes::add);
        List<EventSpec> events = request.mode() instanceof Mode.Analysis analysis
                ? AnalysisEvents.of(analysis, request, probes)
                : AnalysisEvents.asked(request);
        return of(request, scope, probes, events, Timing.of(request, scope), Optional.empty(), 0);
    }

    /**
     * Plans more events for the trace that this plan has begun. Short names and bound probes are for these processes.
     *
     * @param earlier the live plans, whose events the new one must not repeat
     */
    public Plan addition(List<EventSpec> events, List<Task> processes, int first, List<Plan> earlier) {
        Scope now = scope.withProcesses(processes);
        try (ProbePlanner planner = new ProbePlanner(request, now, earlier)) {
            planner.refusePatches("patches are placed only as a trace begins");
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
                Stream.concat(notices.stream(), probes.notices().stream()).toList());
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
        return probes.all().stream().anyMatch(probe -> TlsProbes.roleOf(probe) != Abi.TLS_NONE);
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
        return probes.routines().size() > 1 || syscalls.takesFilters();
    }

    public boolean sendsEvents() {
        return request.mode().deliversEvents() || !summarisesInKernel();
    }
}
