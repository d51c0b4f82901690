package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.FileId;
import dev.dowse.language.expr.Routines;
import dev.dowse.linux.proc.Task;
import dev.dowse.plan.ProbeSubjects.Subject;
import dev.dowse.plan.place.Inspection;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Resolves probes one by one, and gathers them by file and process. */
final class ProbePlanner implements AutoCloseable {
    /** Since glibc 2.34 these libraries are empty. */
    private static final Set<String> MOVED_TO_LIBC = Set.of("libpthread", "libdl", "librt", "libutil");

    final SummaryValues values;
    final ProbeSubjects subjects;
    final Claims claims;

    private final Request request;
    private final Scope scope;
    private final boolean fileWide;
    private final Overlaps overlaps;
    private final List<Probe> probes = new ArrayList<>();
    private final Routines routines = new Routines();
    private final Map<FileId, FileProbes> files = new LinkedHashMap<>();
    private final Bindings bindings;

    /** The probes in files that the target starts without, keyed by the paths that their OBJECT resolved to. */
    private final Map<String, List<Probe>> unloaded = new LinkedHashMap<>();

    private final Set<String> notices = new LinkedHashSet<>();
    private final KernelProbes inKernel = new KernelProbes(probes, notices);
    private final Optional<Newcomers> newcomers;

    /** The first way that was found to each file, by its {@link LastingPaths#identity}. */
    private final Map<FileId, ObjectFinder.Found> ways = new HashMap<>();

    /** Why probes are missing from files that newcomers have. */
    private final Set<String> failures = new LinkedHashSet<>();

    /** A script's types depend on its probes' files, so it cannot wait for them. */
    private boolean isScript;

    private Expected expected = Expected.NOTHING;
    private Optional<String> patchRefusal = Optional.empty();

    /** {@code owner} is the plan's name among the claims. With {@code newcomers}, a probe whose file they lack is no error. */
    ProbePlanner(Request request, Scope scope, Claims claims, int owner, Optional<Newcomers> newcomers) {
        this.claims = claims;
        this.newcomers = newcomers;
        this.subjects = new ProbeSubjects(scope, newcomers);
        this.overlaps = new Overlaps(claims, owner, scope.processes());
        this.request = request;
        this.scope = scope;
        this.fileWide = !binds(request, scope);
        this.bindings = new Bindings(fileWide, files, notices::add);
        this.values = new SummaryValues(request);
    }

    static boolean binds(Request request, Scope scope) {
        return scope.isMarked() && request.targeting().children() != Request.Children.EVERYTHING;
    }

    /** Builds the sites and the probed files. Call it once all probes have been added. */
    Probes finish() {
        List<PatchedFile> patched = request.tuning().patches() && !files.isEmpty() ? patch() : List.of();
        boolean usesTrampoline = request.tuning().returns() == Request.Returns.TRAMPOLINE
                || (patched.isEmpty() && isTrampolineHarmless());
        List<Site> sites = new ArrayList<>();
        Map<FileId, List<Site>> byFile = new HashMap<>();
        files.forEach((id, file) -> {
            byFile.put(id, file.sites(sites.size(), !usesTrampoline));
            sites.addAll(byFile.getOrDefault(id, List.of()));
            notices.addAll(file.notices());
        });
        if (!fileWide && !sites.isEmpty()) {
            subjects.all().forEach(bindings::addPauses);
        }
        List<ProbedFile> probedFiles = bindings.withSites(byFile);
        return new Probes(
                List.copyOf(probes),
                List.copyOf(sites),
                sites.isEmpty() && !patched.isEmpty() ? List.of() : probedFiles,
                patched,
                inKernel.sites(sites.size()),
                routines,
                usesTrampoline,
                silences(),
                overlaps.filters(),
                expected);
    }

    /** Gives every probe a breakpoint, for this reason, even if the request asks for patches. */
    void refusePatches(String reason) {
        patchRefusal = Optional.of(reason);
    }

    private List<PatchedFile> patch() {
        PatchObstacles obstacles = new PatchObstacles();
        Optional<String> refusal = patchRefusal
                .or(() -> PatchObstacles.in(request, scope))
                .or(() -> {
                    subjects.all().forEach(subject -> obstacles.add(subject.finder()));
                    return obstacles.inFiles();
                })
                .or(() -> subjects.all().stream()
                        .flatMap(subject -> PatchObstacles.in(new Task(subject.pid()), subject.finder()).stream())
                        .findFirst());
        if (refusal.isPresent()) {
            notices.add(PatchChoice.notice("all probes", refusal.get()));
            return List.of();
        }
        List<PatchedFile> patched = new ArrayList<>();
        files.forEach((id, file) -> {
            if (subjects.all().stream().allMatch(subject -> bindings.startsWith(subject, id))) {
                file.patch(obstacles.imports()).ifPresent(patched::add);
            } else {
                notices.add(PatchChoice.notice(file.elf().name(), "the target does not have it as tracing begins"));
            }
        });
        return patched;
    }

    private SilentProbes silences() {
        SilentProbes silences = new SilentProbes();
        probes.forEach(silences::addIfSwitched);
        unloaded.forEach(silences::addUnloaded);
        return silences;
    }

    /** While a leaf runs, only a signal's handler could meet the trampoline in place of its return address. */
    private boolean isTrampolineHarmless() {
        return !fileWide
                && !request.tuning().exactSites()
                && request.selection().inside().isEmpty()
                && probes.stream().anyMatch(Probe::opensCall)
                && files.values().stream().allMatch(FileProbes::returnOnlyFromLeaves)
                && subjects.all().stream()
                        .allMatch(subject -> SignalHandlers.areRuledOut(new Task(subject.pid()), subject.finder()));
    }

    List<String> notices() {
        return List.copyOf(notices);
    }

    Set<String> failures() {
        return failures;
    }

    /** Whether any file has been found that has no probes yet. */
    boolean hasNewFiles() {
        return ways.keySet().stream()
                .anyMatch(newcomers.orElseThrow().isProbed().negate());
    }

    /** Has the trace make room for probes like this one, in the files that a cgroup's later processes bring. */
    void expect(EventSpec.Probe spec) {
        if (scope.cgroups().isPresent()) {
            expected = expected.and(spec, scope.processes().isEmpty());
        }
    }

    /** Adds a probe that the user has not named, and so says nothing of where it is missing. */
    void addIfPossible(EventSpec.Probe spec) {
        List<String> earlier = List.copyOf(notices);
        List<String> failed = List.copyOf(failures);
        int first = probes.size();
        try {
            add(spec);
        } catch (RequestException e) {
            // Whoever needs the probe tells of what is missed without it.
        }
        notices.retainAll(earlier);
        failures.retainAll(failed);
        unloaded.values().forEach(some -> some.removeIf(probe -> probe.index() >= first));
    }

    void notice(String message) {
        notices.add(message);
    }

    void add(EventSpec.Probe spec) {
        add(new ProbeCompiler(spec, request, values, routines, overlaps));
    }

    /** Adds those of a clause's probes that exist. The script says what becomes of the others. */
    void addAny(List<PlaceCompiler> alternatives, Clauses script) {
        isScript = true;
        List<RequestException> refusals = new ArrayList<>();
        for (PlaceCompiler compiler : alternatives) {
            try {
                add(compiler);
            } catch (RequestException e) {
                refusals.add(compiler.located(e));
            }
        }
        notices.addAll(script.goOnWithout(refusals, refusals.size() == alternatives.size()));
    }

    /** Lets probes on a syscall's entry wait for their strings. Call it once the script's routines are compiled. */
    void awaitTexts() {
        inKernel.awaitTexts(routines);
    }

    Routines routines() {
        return routines;
    }

    private void add(PlaceCompiler compiler) {
        EventSpec.Probe spec = compiler.spec();
        if (spec.kind().isInKernel()) {
            inKernel.add(compiler);
            return;
        }
        expect(spec);
        List<String> earlier = List.copyOf(notices);
        int before = probes.size();
        try {
            add(compiler, spec.object());
        } catch (RequestException e) {
            if (!MOVED_TO_LIBC.contains(spec.object())) {
                throw e;
            }
        }
        if (MOVED_TO_LIBC.contains(spec.object()) && probes.size() == before) {
            notices.retainAll(earlier);
            add(compiler, "libc");
        }
    }

    private void add(PlaceCompiler compiler, String object) {
        RequestException failure = null;
        Set<FileId> added = new HashSet<>();
        int first = probes.size();
        Set<String> names = new LinkedHashSet<>();
        boolean isUnloaded = !fileWide;
        for (ProbeSubjects.Finding finding : subjects.find(object)) {
            Subject subject = finding.subject();
            List<ObjectFinder.Found> found = finding.files();
            for (ObjectFinder.Found file : found) {
                names.add(file.name());
                isUnloaded = isUnloaded && subject.finder().startsWithout(file);
                try {
                    add(compiler, subject, file, added);
                } catch (RequestException e) {
                    failure = failure == null ? e : failure;
                    if (newcomers.filter(some -> some.bring(file.path())).isPresent()) {
                        failures.add(e.getMessage());
                    }
                }
            }
            if (!fileWide && !anyInUse(found)) {
                notices.add("process " + subject.pid() + " does not use " + object + " now"
                        + (found.isEmpty()
                                ? ", and is not probed there"
                                : "; its probes fire once it loads that file"));
            }
        }
        if (newcomers.isPresent()) {
            return;
        }
        if (added.isEmpty()
                && failure == null
                && scope.isService()
                && scope.processes().isEmpty()
                && !isScript) {
            notices.add("the probes in " + object + " are placed once the target runs that");
        } else if (added.isEmpty()) {
            throw failure != null ? failure : subjects.last().notFound(object);
        }
        if (isUnloaded) {
            unloaded.computeIfAbsent(String.join(" or ", names), _ -> new ArrayList<>())
                    .addAll(probes.subList(first, probes.size()));
        }
        if (failure != null) {
            notices.add(requireNonNull(failure.getMessage()));
        }
    }

    private static boolean anyInUse(List<ObjectFinder.Found> files) {
        return files.stream().anyMatch(ObjectFinder.Found::inUse);
    }

    private void add(PlaceCompiler compiler, Subject subject, ObjectFinder.Found given, Set<FileId> added) {
        ObjectFinder.Found found = scope.cgroups().isEmpty()
                ? given
                : LastingPaths.identity(given.path())
                        .map(same -> ways.computeIfAbsent(same, _ -> given))
                        .orElse(given);
        ElfFile elf = found.open();
        FileId id = elf.id();
        FileProbes file = files.get(id);
        if (file == null) {
            // Children and unrelated processes may be started with other tunables.
            boolean sharesLoader = !fileWide
                    && subjects.all().stream().allMatch(each -> each.finder().sharesLoader());
            Inspection inspection =
                    subject.finder().inspect(elf, request.tuning().debugFiles(), sharesLoader);
            file = new FileProbes(inspection, probes, routines, request);
            files.put(id, file);
        } else {
            elf.close();
        }
        if (!added.contains(id)) {
            file.add(compiler);
            added.add(id);
        }
        bindings.add(subject, id, found);
    }

    @Override
    public void close() {
        files.values().forEach(FileProbes::close);
    }
}
