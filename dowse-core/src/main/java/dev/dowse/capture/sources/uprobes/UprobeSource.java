package dev.dowse.capture.sources.uprobes;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Features;
import dev.dowse.capture.load.MapSizes;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Threads;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.ProbedFile;
import dev.dowse.plan.Probes;
import dev.dowse.plan.Site;
import dev.dowse.plan.UprobePlan;
import dev.dowse.request.RequestException;
import dev.dowse.request.Tuning;
import dev.dowse.wording.StartSteps;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Probes in user code: in every process that maps a file, or bound to single processes. */
public final class UprobeSource implements Source {
    private static final int OPEN_CALLS = 1 << 14;

    private static final int OPEN_GO_CALLS = 1 << 17;
    private static final int MOST_BYTES_FOR_CALLS = 64 << 20;

    /** Removing a perf event takes about 0.1 s. */
    private static final int PERF_EVENTS_A_SECOND = 10;

    private static final int SLOW_SECONDS = 5;
    private static final int BINDINGS_FOR_EACH = 256;

    /** How many processes are checked for missing breakpoints, where many share a file's, as those of a cgroup do. */
    private static final int MOST_CHECKED = 32;

    private final UprobePlan plan;
    private final Tuning tuning;
    private final Optional<Consumer<String>> renewal;
    private final boolean links = Features.uprobeLinks();
    private final Map<Integer, List<ProbedFile>> filesByProcess;
    private final Map<Integer, Binding> bindings = new HashMap<>();

    private final ExecutorService binder = Threads.single("binder");
    private final AtomicBoolean isRebindDue = new AtomicBoolean();
    private volatile @Nullable Guard guard;
    private volatile @Nullable Breakpoints breakpoints;
    private volatile @Nullable Licence licence;

    /** The breakpoints that one file has for every process. */
    public interface Placed {
        /** False once the file has been written over. */
        boolean isLive();

        void remove();
    }

    /** {@code renewal} is told the name of each probed file that is replaced, if new files can get probes. */
    public UprobeSource(UprobePlan plan, Tuning tuning, Optional<Consumer<String>> renewal) {
        this.renewal = renewal;
        this.plan = plan;
        this.tuning = tuning;
        this.filesByProcess = plan.probes().files().stream().collect(Collectors.groupingBy(ProbedFile::pid));
        int breakpoints = plan.probes().files().stream()
                .mapToInt(file -> file.sites().size())
                .sum();
        if (!links && breakpoints >= SLOW_SECONDS * PERF_EVENTS_A_SECOND) {
            tuning.warnings()
                    .accept("warning: this kernel removes breakpoints one by one, so detaching " + breakpoints
                            + " of them will take about " + breakpoints / PERF_EVENTS_A_SECOND
                            + " s; probe fewer places, or use Linux 6.10 or newer");
        }
    }

    @Override
    public void prepare(BpfObject object) {
        Breakpoints.prepare(object, links, plan.probes());
        Probes probes = plan.probes();
        Moves.prepare(object, probes.withRoom(probes.files().size()));

        int callSize = Abi.Span.BYTES + probes.keptData();
        int calls = Math.min(probes.areInGo() ? OPEN_GO_CALLS : OPEN_CALLS, MOST_BYTES_FOR_CALLS / callSize);
        object.resizeValue("calls", callSize);
        object.resize("calls", probes.reportsCalls() ? calls : 1);
        object.resizeValue("call_slots", Abi.CALL_SLOT_HEAD + callSize);
        object.resize("call_slots", MapSizes.callSlots(probes));
        object.resize(
                "inside_calls",
                !plan.hasInside()
                        ? 1
                        : Math.max(probes.areInGo() ? OPEN_GO_CALLS : OPEN_CALLS, MapSizes.mostThreads()));
        object.resize("goroutines", probes.areInGo() || probes.expected().isAny() ? calls : 1);
        object.resize(
                "arrivals",
                probes.expected().events() || probes.sites().stream().anyMatch(Site::notesArrival) ? OPEN_CALLS : 1);

        object.resize("bindings", BINDINGS_FOR_EACH * Math.max(1, filesByProcess.size()));
        object.resize("licence_requests", Licence.RING_SIZE);
        object.resize("anchors", Math.max(1, filesByProcess.size()));
    }

    @Override
    public void attach(BpfPrograms bpf) {
        StartSteps.begin(() -> "placing " + plan.probes().sites().size() + " breakpoints");
        Guard guard = bpf.ownLongest(new Guard(bpf, tuning.latency(), renewal));
        this.guard = guard;
        Breakpoints breakpoints = new Breakpoints(bpf, guard, links, plan.probes());
        this.breakpoints = breakpoints;
        if (plan.timesCalls()) {
            CostTrial.run(breakpoints);
        }
        AtomicInteger numbers = new AtomicInteger(Abi.BINDING_EVERYONE);
        filesByProcess.forEach((pid, files) -> {
            if (pid == ProbedFile.EVERYONE) {
                files.forEach(file -> breakpoints.report(file, ProbedFile.EVERYONE, Abi.BINDING_EVERYONE));
            } else {
                bindings.put(pid, new Binding(bpf, breakpoints, links, numbers, pid, files));
            }
        });
        bindings.values().forEach(Binding::bindToLiveThread);

        Set<Site> refused = plan.probes().files().stream()
                .flatMap(file -> file.sites().stream().filter(site -> breakpoints.wasRefused(file, site)))
                .collect(Collectors.toSet());
        if (!refused.isEmpty()) {
            String message = "the kernel cannot probe an instruction of "
                    + refused.stream().map(Site::name).distinct().sorted().collect(Collectors.joining(", "));
            if (refused.stream().mapToInt(site -> site.probes().size()).sum()
                    == plan.probes().all().size()) {
                throw new RequestException(message + "; try a later one, with FUNCTION+OFFSET");
            }
            bpf.notice(message + "; going on without");
        }
        plan.probes().files().forEach(file -> watch(guard, file, refused, plan.processes()));
        if (bpf.mayLicense() && refused.isEmpty()) {
            bindings.forEach((pid, binding) ->
                    licence = bpf.ownFirst(new Licence(bpf, breakpoints, binding, plan.probes(), new Task(pid))));
        }
    }

    /** The breakpoints of one of the plan's own files. */
    public Placed placedIn(ProbedFile file) {
        Guard present = requireNonNull(guard);
        GuardedFile guarded = present.of(file);
        return new Placed() {
            @Override
            public boolean isLive() {
                return guarded.path().isPresent();
            }

            @Override
            public void remove() {
                present.uncover(guarded);
            }
        };
    }

    /** Places the breakpoints of a file that some processes have brought, whose sites are in the table already. */
    public Placed place(ProbedFile file, List<Task> processes) {
        Guard present = requireNonNull(guard);
        Breakpoints all = requireNonNull(breakpoints);
        Placed placed = placedIn(file);
        try {
            present.cover(List.of(file));
            all.report(file, ProbedFile.EVERYONE, Abi.BINDING_EVERYONE);
        } catch (SystemException e) {
            placed.remove();
            throw e;
        }
        watch(
                present,
                file,
                file.sites().stream().filter(site -> all.wasRefused(file, site)).collect(Collectors.toSet()),
                processes);
        return placed;
    }

    private void watch(Guard guard, ProbedFile file, Set<Site> refused, List<Task> processes) {
        // A licence may take a function's own returns away.
        Set<Integer> optional = file.sites().stream()
                .flatMap(site -> site.ownExits().stream())
                .flatMap(exits -> exits.returns().stream())
                .collect(Collectors.toSet());
        List<Long> offsets = file.sites().stream()
                .filter(site -> !optional.contains(site.index()))
                .filter(site -> !refused.contains(site) && file.initialiser().isEmpty())
                .map(Site::offset)
                .toList();
        if (offsets.isEmpty()) {
            return;
        }
        boolean isFileWide = file.pid() == ProbedFile.EVERYONE;
        Optional<Integer> command = plan.command();
        Stream<Integer> named = Stream.concat(processes.stream().map(Task::id), command.stream());
        (isFileWide ? named.limit(MOST_CHECKED) : Stream.of(file.pid()))
                .forEach(pid -> guard.missing.expect(BreakpointCheck.of(pid, guard.of(file), offsets)));
        // A process that has the file goes on with it, whatever becomes of its name.
        if (isFileWide || command.isPresent()) {
            guard.missing.followName(guard.of(file));
        }
    }

    /** Has a process's probes bound again. The pump calls this, and must not wait for the work. */
    public void unbound(BpfPrograms bpf, int pid, int tid, int cause, int file) {
        Binding binding = requireNonNull(bindings.get(pid));
        binder.execute(() -> whileActive(bpf, pid, () -> {
            endLicence(cause != Abi.UNBOUND_AFTER_EXIT);
            switch (cause) {
                case Abi.UNBOUND_BEFORE_EXEC ->
                    binding.bind(() -> Optional.of(new Task(tid)).filter(Task::isAlive));
                case Abi.UNBOUND_BEFORE_EXIT -> binding.bind(() -> new Task(pid).oldestThreadBut(new Task(tid)));
                case Abi.UNBOUND_UNTIL_LOADED -> binding.loaded(file);
                case Abi.UNBOUND_AFTER_LOAD -> {} // only a gap: its markers have been asked for already
                default -> binding.bindToLiveThread();
            }
        }));
    }

    /** Has every process's probes bound again, when the end of an anchor may have gone unseen. */
    public void rebind(BpfPrograms bpf) {
        if (!isRebindDue.getAndSet(true)) {
            binder.execute(() -> {
                isRebindDue.set(false);
                endLicence(true);
                bindings.forEach((pid, binding) -> whileActive(bpf, pid, binding::bindToLiveThread));
            });
        }
    }

    /** The trampoline's perf events are tied to the main thread, and are not bound again. */
    private void endLicence(boolean isInTime) {
        Optional.ofNullable(licence).ifPresent(present -> present.end(isInTime));
    }

    private static void whileActive(BpfPrograms bpf, int pid, Runnable placing) {
        try {
            if (bpf.shared().getInt(Abi.Shared.ACTIVE) != 0) {
                placing.run();
            }
        } catch (SystemException e) {
            bpf.gap("the probes in process " + pid + " could not be placed again: " + e.getMessage());
        }
    }

    /** Whether calls can go unseen between this cause and binding again. */
    public static boolean leavesGap(int cause) {
        // When a link's thread ends, the breakpoints that are in place stay, and the link goes on reporting.
        return cause == Abi.UNBOUND_AFTER_EXEC
                || cause == Abi.UNBOUND_AFTER_LOAD
                || (cause == Abi.UNBOUND_AFTER_EXIT && !Features.uprobeLinks());
    }

    @Override
    public void finish(BpfPrograms bpf) {
        binder.close();
        if (guard != null) {
            guard.missing.finish();
        }
    }
}
