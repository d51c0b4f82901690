package dev.dowse.capture;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.capture.rings.RingSizes;
import dev.dowse.capture.sources.AdditionSource;
import dev.dowse.capture.sources.ProcessSource;
import dev.dowse.capture.sources.SyscallSelection;
import dev.dowse.decode.stack.MappedFiles;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.plan.Claims;
import dev.dowse.plan.Plan;
import dev.dowse.plan.ProbedFile;
import dev.dowse.plan.RequestChoice;
import dev.dowse.plan.scope.ListedTasks;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The events and processes that are added to a running trace. All added syscalls share one pair of hooks, so none is
 * reported twice, and all added requests one more pair. Other events get a layer of their own, and one for each
 * process if they are bound to processes.
 */
public final class Additions {
    private static final int EVERYONE = ProbedFile.EVERYONE;
    private static final int SEVERAL = -1;
    private static final List<String> SHARED_MAPS = List.of(
            ".data.shared",
            ".bss",
            "notices",
            "marks",
            "cgroups",
            "unwind_rules",
            "runtime_processes",
            "runtime_files",
            "runtime_layouts",
            "told_code",
            "last_copies",
            "stack_buffers",
            "scratches",
            "counters",
            "turn_starts",
            "thread_counts");

    /** What one call of {@link #add} has added. */
    public static final class Added {
        private final Plan ofSyscalls;
        private final List<EventSpec> bound;
        private final Optional<String> name;
        private final List<EventSpec.Requests> requests;
        private final Map<Integer, Layer> layers = new HashMap<>();

        private Added(
                Plan ofSyscalls, List<EventSpec> bound, List<EventSpec.Requests> requests, Optional<String> name) {
            this.ofSyscalls = ofSyscalls;
            this.bound = bound;
            this.requests = requests;
            this.name = name;
        }
    }

    private final Layer first;
    private final RingSizes rings;
    private final MappedFiles mappedFiles;
    private final Consumer<Delivery> afterRecords;
    private final List<Added> all = new ArrayList<>();
    private final Map<String, Claims> claimsByName = new HashMap<>();
    private final Set<Task> processes = new LinkedHashSet<>();

    /** The pump reads this list without the lock, which is held for as long as a change takes. */
    private final List<Layer> layers = new CopyOnWriteArrayList<>();

    private @Nullable Layer ofSyscalls;

    /** The hooks and the probes that all added requests share. */
    private @Nullable Added ofRequests;

    private int nextProbe;
    private volatile boolean hasEnded;

    Additions(Layer first, RingSizes rings, MappedFiles mappedFiles, Consumer<Delivery> afterRecords) {
        this.first = first;
        this.rings = rings;
        this.mappedFiles = mappedFiles;
        this.afterRecords = afterRecords;
        this.nextProbe = first.plan.probes().idCount() + 1;
        processes.addAll(first.plan.scope().processes());
        first.plan.scope().launch().ifPresent(launch -> processes.add(new Task(launch.pid())));
    }

    /** Adds events, and returns once they are live. If it throws, nothing has changed. */
    public synchronized Added add(List<EventSpec> events, Optional<String> name) {
        Request request = first.plan.request();
        if (!(request.mode() instanceof Mode.Events plain)
                || plain.nests()
                || request.selection().staysInside()) {
            throw new RequestException("events cannot be added to a summary, a profile, a call graph or "
                    + Setting.INSIDE + "; start another trace");
        }
        List<EventSpec> syscalls =
                events.stream().filter(EventSpec.Syscalls.class::isInstance).toList();
        List<EventSpec> bound = events.stream()
                .filter(event -> first.plan.bindsProbes()
                        && event instanceof EventSpec.Probe probe
                        && !probe.kind().isInKernel())
                .toList();
        List<EventSpec.Requests> requests = events.stream()
                .filter(EventSpec.Requests.class::isInstance)
                .map(EventSpec.Requests.class::cast)
                .toList();
        new RequestChoice(requests, request.details().payloads());
        List<EventSpec> others = events.stream()
                .filter(event -> !syscalls.contains(event) && !bound.contains(event) && !requests.contains(event))
                .toList();
        Added added = new Added(plan(syscalls, List.of(), name), bound, requests, name);
        if (hasEnded) {
            return added;
        }
        try {
            processes.removeIf(process -> process.liveThread().isEmpty());
            if (!others.isEmpty()) {
                added.layers.put(EVERYONE, attach(plan(others, List.copyOf(processes), name), name));
            }
            bindToAll(added);
            if (!added.ofSyscalls.syscalls().isEmpty() && !first.hooksSyscalls() && ofSyscalls == null) {
                ofSyscalls = attach(plan(syscalls, List.of(), name), Optional.empty());
                ofSyscalls.switchOn();
            } else {
                added.ofSyscalls.notices().forEach(first.bpf::notice);
            }
            all.add(added);
            selectSyscalls(true);
            if (!requests.isEmpty()) {
                first.bpf.deliver(new Delivery.Requests(wantedRequests()));
                readRequests();
            }
        } catch (RuntimeException e) {
            all.remove(added);
            retireWith(added);
            throw e;
        }
        added.layers.values().forEach(Layer::switchOn);
        return added;
    }

    private List<EventSpec.Requests> wantedRequests() {
        return Stream.concat(first.plan.requests().stream(), all.stream().flatMap(added -> added.requests.stream()))
                .toList();
    }

    /** Attaches what requests are read with, unless the trace has that already. */
    private void readRequests() {
        if (first.plan.readsSockets() || ofRequests != null) {
            return;
        }
        List<EventSpec> events = List.of(EventSpec.Requests.ALL);
        boolean binds = first.plan.bindsProbes();
        Optional<String> name = Optional.empty();
        Added shared = new Added(plan(List.of(), List.of(), name), binds ? events : List.of(), List.of(), name);
        ofRequests = shared;
        all.add(shared);
        shared.layers.put(EVERYONE, attach(plan(events, binds ? List.of() : List.copyOf(processes), name), name));
        bindToAll(shared);
        shared.layers.values().forEach(Layer::switchOn);
    }

    /** Binds an addition's probes to every process. It fails only if none of the processes has the place. */
    private void bindToAll(Added added) {
        // A layer takes much memory, so the workers that one name has found share one. A session tracks none of those.
        List<List<Task>> groups = first.plan.request().targeting().target().orElse(null) instanceof Target.Named
                ? List.of(List.copyOf(processes))
                : processes.stream().map(List::of).toList();
        List<RequestException> failures = groups.stream()
                .filter(group -> !added.bound.isEmpty() && !group.isEmpty())
                .flatMap(group -> bind(added, group).stream())
                .toList();
        if (!failures.isEmpty() && failures.size() == groups.size()) {
            throw failures.getFirst();
        }
        failures.forEach(failure -> first.bpf.notice(requireNonNull(failure.getMessage())));
    }

    private Optional<RequestException> bind(Added added, List<Task> group) {
        try {
            Plan plan = plan(added.bound, group, added.name);
            // A process without TLS needs no probes for its requests.
            if (!plan.probes().isEmpty()) {
                added.layers.put(group.size() == 1 ? group.getFirst().id() : SEVERAL, attach(plan, added.name));
            }
            return Optional.empty();
        } catch (RequestException e) {
            return Optional.of(e);
        }
    }

    /** Events with another name are other events, even at the same place. */
    private Plan plan(List<EventSpec> events, List<Task> subjects, Optional<String> name) {
        if (layers.size() == Abi.ADDITION_SLOTS) {
            throw new RequestException("this trace has " + layers.size() + " additions, and takes no more; remove one");
        }
        while (layers.stream().anyMatch(layer -> (layer.plan.firstProbe() - nextProbe) % Abi.ADDITION_SLOTS == 0)) {
            nextProbe++;
        }
        Claims claims = name.map(given -> claimsByName.computeIfAbsent(given, _ -> new Claims()))
                .orElse(first.plan.claims());
        return first.plan.addition(events, subjects, nextProbe, claims);
    }

    private Layer attach(Plan plan, Optional<String> name) {
        Layer layer = null;
        try {
            layer = new Layer(
                    plan, List.of(new AdditionSource()), List.of(), rings, first.bpf.deliveries(), this::shareMaps);
            layer.attach();
        } catch (RuntimeException e) {
            plan.claims().withdraw(plan.firstProbe());
            Optional.ofNullable(layer).ifPresent(Layer::close);
            throw e;
        }
        nextProbe += plan.probes().idCount() + 1;
        plan.notices().forEach(first.bpf::notice);
        first.bpf.deliver(new Delivery.Added(plan, name));
        layers.add(layer);
        return layer;
    }

    private void shareMaps(BpfObject object) {
        Stream.concat(SHARED_MAPS.stream(), IntStream.range(0, rings.count()).mapToObj(i -> "events" + i))
                .forEach(name -> object.share(first.bpf.map(name)));
    }

    /** Removes an addition, and returns when none of its events can begin any more and its probes are gone. */
    public synchronized void remove(Added added) {
        if (all.remove(added) && !hasEnded) {
            retireWith(added);
        }
    }

    /** Takes out what only this addition has needed. */
    private void retireWith(Added gone) {
        claimsByName.keySet().removeIf(name -> all.stream().noneMatch(added -> added.name.equals(Optional.of(name))));
        List<Layer> unused = new ArrayList<>(gone.layers.values());
        if (ofRequests != null && wantedRequests().isEmpty()) {
            all.remove(ofRequests);
            unused.addAll(ofRequests.layers.values());
            ofRequests = null;
        }
        try {
            if (selectSyscalls(false).isEmpty() && ofSyscalls != null) {
                unused.add(ofSyscalls);
                ofSyscalls = null;
            }
        } finally {
            retire(unused);
            if (!gone.requests.isEmpty()) {
                afterRecords.accept(new Delivery.Requests(wantedRequests()));
            }
        }
    }

    /**
     * Selects the syscalls that any plan wants. With {@code keepsRoom}, it throws unless every later removal is sure to
     * succeed.
     */
    private BitSet selectSyscalls(boolean keepsRoom) {
        SyscallSelection selection = SyscallSelection.of(
                Stream.concat(Stream.of(first.plan), all.stream().map(added -> added.ofSyscalls))
                        .map(Plan::syscalls)
                        .toList());
        List<Layer> hooked =
                Stream.concat(Stream.of(first), Stream.ofNullable(ofSyscalls)).toList();
        if (keepsRoom) {
            hooked.forEach(layer -> layer.requireRoom(selection));
        }
        hooked.forEach(layer -> layer.select(selection));
        return selection.wanted();
    }

    /** Closes layers. A layer that fails to close does not keep the others open. */
    private void retire(Collection<Layer> unused) {
        unused.forEach(Layer::switchOff);
        first.bpf.awaitPrograms();
        layers.removeAll(unused);
        try {
            first.bpf.release(unused);
        } finally {
            unused.forEach(layer -> afterRecords.accept(new Delivery.Removed(layer.plan)));
        }
    }

    /** Adds a process to the trace. Returns false if the trace has ended. */
    public synchronized boolean track(int pid) {
        requireList();
        Task process = ListedTasks.processOf(pid, true).orElseThrow(() -> ListedTasks.ended(Set.of(pid), true));
        if (hasEnded) {
            return false;
        }
        List<Added> unbound =
                all.stream().filter(added -> !added.bound.isEmpty()).toList();
        // Removes what an earlier process with this id has left.
        unbind(pid);
        for (Added added : unbound) {
            bind(added, List.of(process)).ifPresent(failure -> first.bpf.notice(requireNonNull(failure.getMessage())));
            Optional.ofNullable(added.layers.get(pid)).ifPresent(Layer::switchOn);
        }
        // The process's mappings are followed from the first mark, and its events count from the second.
        ProcessSource.mark(first.bpf, pid, Abi.MARK_OWNER);
        if (first.plan.followsMappings()) {
            mappedFiles.join(process);
        }
        if (!ProcessSource.mark(first.bpf, pid, Abi.MARK_PROCESS)) {
            unbind(pid);
            throw ListedTasks.ended(Set.of(pid), true);
        }
        processes.add(process);
        return !hasEnded;
    }

    public synchronized void untrack(int pid) {
        requireList();
        if (!hasEnded) {
            ProcessSource.mark(first.bpf, pid, Abi.MARK_LEFT);
            processes.remove(new Task(pid));
            unbind(pid);
        }
    }

    private void unbind(int pid) {
        retire(all.stream()
                .flatMap(added -> Stream.ofNullable(added.layers.remove(pid)))
                .toList());
    }

    private void requireList() {
        if (!first.plan.scope().isMarked()
                || first.plan.probes().areBound()
                || !first.plan.probes().patched().isEmpty()) {
            throw new RequestException(
                    "processes can be tracked only by a trace of named processes, whose probes in user code were added while it ran");
        }
    }

    List<Layer> layers() {
        return layers;
    }

    /** The pump calls this once the trace is off and no program is running. */
    void end() {
        hasEnded = true;
        layers.forEach(Layer::end);
    }

    synchronized void close() {
        hasEnded = true;
        first.bpf.release(layers);
        layers.clear();
    }
}
