package dev.dowse.capture;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.FileId;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.capture.rings.Ticker;
import dev.dowse.capture.sources.ProbeTables;
import dev.dowse.capture.sources.ProbeTables.Extents;
import dev.dowse.capture.sources.uprobes.UprobeSource;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.LastingPaths;
import dev.dowse.plan.Newcomers;
import dev.dowse.plan.Plan;
import dev.dowse.plan.ProbedFile;
import dev.dowse.plan.Probes;
import dev.dowse.plan.TlsProbes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Places a layer's probes in the files that its cgroups come to run, as after a restart with a new version, and takes them
 * out of the files that are gone. It works on a thread of its own.
 */
final class LateProbes implements AutoCloseable {
    /** A process is looked at as it starts, again once its loader has run, and twice more for what it loads itself. */
    private static final List<Duration> LOOKS =
            List.of(Duration.ZERO, Duration.ofMillis(50), Duration.ofSeconds(1), Duration.ofSeconds(10));

    private static final Duration BETWEEN_REVIEWS = Duration.ofSeconds(30);
    private static final int MOST_EXAMINED = 1 << 14;

    /** A file with probes, and the entries that its plan has in the tables; empty for the layer's own plan. */
    private record Probed(FileId identity, ProbedFile file, UprobeSource.Placed placed, Optional<Slots> slots) {}

    private record Slots(Extents start, Extents size) {}

    private final Plan plan;
    private final BpfPrograms bpf;
    private final UprobeSource uprobes;
    private final Ticker thread;
    private final TableRoom sites;
    private final TableRoom probes;
    private final TableRoom steps;
    private final List<Probed> probed = new ArrayList<>();
    private final Set<FileId> examined = new HashSet<>();
    private final Set<String> reported = new HashSet<>();
    private final Set<Task> waiting = ConcurrentHashMap.newKeySet();
    private volatile boolean isClosed;

    /** Make it once the plan's own probes are placed. */
    LateProbes(Plan plan, BpfPrograms bpf, UprobeSource uprobes) {
        this.plan = plan;
        this.bpf = bpf;
        this.uprobes = uprobes;
        Probes own = plan.probes();
        Extents size = Extents.of(own);
        this.sites = new TableRoom(size.sites(), own.withRoom(size.sites()));
        this.probes = new TableRoom(size.probes(), own.withRoom(size.probes()));
        this.steps = new TableRoom(size.steps(), own.withRoom(size.steps()));
        own.files()
                .forEach(file ->
                        probed.add(new Probed(identityOf(file), file, uprobes.placedIn(file), Optional.empty())));
        this.thread = new Ticker("prober", bpf.deliveries());
        thread.repeat(BETWEEN_REVIEWS.toNanos(), this::removeUnused);
    }

    private static FileId identityOf(ProbedFile file) {
        return LastingPaths.identity(file.path()).orElse(file.id());
    }

    /** Looks at the processes that have started since the plan was made. Call it once tracing is on. */
    void begin() {
        thread.after(Duration.ZERO, () -> {
            plan.scope().processes().forEach(process -> examined.addAll(filesOf(process)));
            plan.scope().presentProcesses().forEach(process -> look(process, LOOKS.size()));
        });
    }

    /** Looks whether a process that has just started has files that need probes. Any thread may call it. */
    void examine(Task process, long cgroup) {
        if (waiting.add(process)) {
            thread.after(LOOKS.getFirst(), () -> {
                waiting.remove(process);
                if (!plan.scope().isRuntimes(process, cgroup) && !look(process, 1) && !isClosed) {
                    lookBeside(process, cgroup);
                }
            });
        }
    }

    /**
     * Another process of a container shows which files one that has ended can have run. The machine's own files are watched
     * by their names.
     */
    private void lookBeside(Task ended, long cgroup) {
        if (plan.scope().isInContainers() && plan.probes().expected().events()) {
            // One that has just executed a program is looked at for that.
            if (plan.scope().processesIn(cgroup).stream()
                    .noneMatch(other ->
                            plan.scope().isRuntimes(other, cgroup) || look(other, LOOKS.size()) || other.isAlive())) {
                bpf.gap("process " + ended.id() + " had ended before it was known whether its files have their probes");
            }
        }
    }

    /** Probes the file that now has the name of a probed one, so that its first process misses nothing. */
    void renew(String name) {
        thread.after(Duration.ZERO, () -> {
            probed.stream().filter(each -> !each.placed.isLive()).toList().forEach(this::remove);
            extend(new Newcomers(List.of(), Optional.of(Path.of(name)), this::isProbed));
            plan.scope().presentProcesses().forEach(process -> look(process, LOOKS.size()));
        });
    }

    /** False if the process has ended, or has become another program, before its files were seen to. */
    private boolean look(Task process, int nextLook) {
        Set<FileId> files = isClosed ? Set.of() : filesOf(process);
        if (!examined.containsAll(files)) {
            extend(new Newcomers(List.of(process), Optional.empty(), this::isProbed));
            if (!filesOf(process).containsAll(files)) {
                return false;
            }
            if (examined.size() > MOST_EXAMINED) {
                examined.clear();
            }
            examined.addAll(files);
        }
        if (!files.isEmpty() && nextLook < LOOKS.size()) {
            thread.after(LOOKS.get(nextLook), () -> look(process, nextLook + 1));
        }
        return !files.isEmpty();
    }

    private static Set<FileId> filesOf(Task process) {
        return process.liveThread().orElse(process).code().stream()
                .filter(code -> code.path().startsWith("/"))
                .flatMap(code -> LastingPaths.identity(code.link()).stream())
                .collect(Collectors.toSet());
    }

    private boolean isProbed(FileId identity) {
        return probed.stream().anyMatch(each -> each.identity.isSameFileAs(identity));
    }

    private void extend(Newcomers newcomers) {
        try {
            Plan.Extension extension = plan.extension(newcomers);
            extension.failures().forEach(this::reportMissing);
            extension.probes().ifPresent(more -> place(more, extension.files(), newcomers));
        } catch (SystemException | BinaryException e) {
            reportMissing(e.getMessage());
        }
    }

    private void place(Probes more, List<ProbedFile> files, Newcomers newcomers) {
        Slots slots = takeSlots(more, files.getFirst().name()).orElse(null);
        if (slots == null) {
            return;
        }
        new ProbeTables(more, plan.pairsCalls(), slots.start).attach(bpf);
        bpf.deliver(new Delivery.Extended(plan.firstProbe(), plan.firstProbe() + slots.start.probes(), more.all()));
        try {
            for (ProbedFile file : files) {
                FileId identity = identityOf(file);
                probed.add(new Probed(
                        identity,
                        file,
                        uprobes.place(file.withSitesFrom(slots.start.sites()), newcomers.processes()),
                        Optional.of(slots)));
                announce(file, newcomers);
            }
        } finally {
            freeIfUnused(slots);
        }
    }

    /** A connection whose TLS had begun unread is counted as such, so only the user's own probes leave a gap. */
    private void announce(ProbedFile file, Newcomers newcomers) {
        if (file.sites().stream()
                .flatMap(site -> site.probes().stream())
                .anyMatch(probe -> TlsProbes.roleOf(probe) == Abi.TLS_NONE)) {
            bpf.notice("the target has a new " + file.name() + ", which now has its probes");
            newcomers
                    .processes()
                    .forEach(process -> bpf.gap(
                            "process " + process.id() + " had begun to run before " + file.name() + " had its probes"));
        }
    }

    private Optional<Slots> takeSlots(Probes more, String name) {
        Extents size = Extents.of(more);
        Extents start = new Extents(
                sites.find(size.sites()).orElse(-1),
                probes.find(size.probes()).orElse(-1),
                steps.find(size.steps()).orElse(-1));
        if (start.sites() < 0
                || start.probes() < 0
                || start.steps() < 0
                || more.keptByProbes() > plan.probes().keptData()) {
            reportMissing("the probes of " + name + " need more room than this trace has; trace again");
            return Optional.empty();
        }
        sites.take(start.sites(), size.sites());
        probes.take(start.probes(), size.probes());
        steps.take(start.steps(), size.steps());
        return Optional.of(new Slots(start, size));
    }

    private void reportMissing(@Nullable String reason) {
        if (reported.size() < MOST_EXAMINED && reported.add(String.valueOf(reason))) {
            bpf.gap("a new file of the target is not probed: " + reason);
        }
    }

    /** Lets go of the files that no process of the target has, and that none can start from any more. */
    private void removeUnused() {
        List<Probed> unreachable = probed.stream()
                .filter(each -> LastingPaths.identity(each.file.path())
                        .filter(each.identity::isSameFileAs)
                        .isEmpty())
                .toList();
        Set<String> names = unreachable.stream().map(each -> each.file.name()).collect(Collectors.toSet());
        List<FileId> inUse = names.isEmpty()
                ? List.of()
                : plan.scope().presentProcesses().stream()
                        .flatMap(process -> process.liveThread().orElse(process).code().stream())
                        .filter(code -> names.contains(code.path()))
                        .flatMap(code -> LastingPaths.identity(code.link()).stream())
                        .toList();
        unreachable.stream()
                .filter(each -> inUse.stream().noneMatch(each.identity::isSameFileAs))
                .forEach(this::remove);
    }

    private void remove(Probed gone) {
        probed.remove(gone);
        examined.clear();
        gone.placed.remove();
        plan.claims().release(plan.firstProbe(), gone.file.id());
        gone.slots.ifPresent(this::freeIfUnused);
    }

    private void freeIfUnused(Slots slots) {
        if (probed.stream().noneMatch(each -> each.slots.equals(Optional.of(slots)))) {
            sites.free(slots.start.sites(), slots.size.sites());
            probes.free(slots.start.probes(), slots.size.probes());
            steps.free(slots.start.steps(), slots.size.steps());
        }
    }

    @Override
    public void close() {
        isClosed = true;
        thread.close();
    }
}
