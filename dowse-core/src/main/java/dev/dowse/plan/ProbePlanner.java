package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.FileId;
import dev.dowse.language.expr.Routines;
import dev.dowse.linux.proc.Task;
import dev.dowse.plan.place.Inspection;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Resolves probes one by one, and gathers them by file and process. */
final class ProbePlanner implements AutoCloseable {
    /** Since glibc 2.34 these libraries are empty. */
    private static final Set<String> MOVED_TO_LIBC = Set.of("libpthread", "libdl", "librt", "libutil");

    private record Subject(int pid, ObjectFinder finder) {}

    private record Binding(FileId file, int pid) {}

    final SummaryValues values;

    private final Request request;
    private final Scope scope;
    private final boolean fileWide;
    private final Overlaps overlaps;
    private final List<Probe> probes = new ArrayList<>();
    private final Routines routines = new Routines();
    private final Map<FileId, FileProbes> files = new LinkedHashMap<>();
    private final Map<Binding, ObjectFinder.Found> bindings = new LinkedHashMap<>();
    private final Set<Binding> loaded = new HashSet<>();

    /** The probes in files that the target starts without, keyed by the paths that their OBJECT resolved to. */
    private final Map<String, List<Probe>> unloaded = new LinkedHashMap<>();

    private final Set<String> notices = new LinkedHashSet<>();
    private final KernelProbes inKernel = new KernelProbes(probes, notices);
    private @Nullable List<Subject> subjects;
    private Optional<String> patchRefusal = Optional.empty();

    ProbePlanner(Request request, Scope scope, List<Plan> earlier) {
        this.overlaps = new Overlaps(earlier, scope.processes());
        this.request = request;
        this.scope = scope;
        this.fileWide = !binds(request, scope);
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
        Set<Binding> probed = Set.copyOf(bindings.keySet());
        Map<Binding, List<PauseSite>> pauses = new HashMap<>();
        if (!fileWide && !sites.isEmpty()) {
            subjects()
                    .forEach(subject -> subject.finder().cLibrary().forEach(file -> addPauses(subject, file, pauses)));
        }
        List<ProbedFile> probedFiles = new ArrayList<>();
        bindings.forEach((binding, found) -> {
            List<Site> own = probed.contains(binding) ? byFile.getOrDefault(binding.file(), List.of()) : List.of();
            Optional<Long> initialiser =
                    own.stream().anyMatch(Site::waitsForLoad) ? initialiser(binding) : Optional.empty();
            Map<Boolean, List<Site>> waiting = own.stream()
                    .collect(Collectors.partitioningBy(site -> initialiser.isPresent() && site.waitsForLoad()));
            probedFiles.add(new ProbedFile(
                    found.path(),
                    found.name(),
                    binding.file(),
                    binding.pid(),
                    requireNonNull(waiting.get(false)),
                    pauses.getOrDefault(binding, List.of()),
                    Optional.empty()));
            if (initialiser.isPresent()) {
                probedFiles.add(new ProbedFile(
                        found.path(),
                        found.name(),
                        binding.file(),
                        binding.pid(),
                        requireNonNull(waiting.get(true)),
                        List.of(),
                        initialiser));
            }
        });
        return new Probes(
                List.copyOf(probes),
                List.copyOf(sites),
                sites.isEmpty() && !patched.isEmpty() ? List.of() : List.copyOf(probedFiles),
                patched,
                inKernel.sites(sites.size()),
                routines,
                usesTrampoline,
                silences(),
                overlaps.filters());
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
                    subjects().forEach(subject -> obstacles.add(subject.finder()));
                    return obstacles.inFiles();
                })
                .or(() -> subjects().stream()
                        .flatMap(subject -> PatchObstacles.in(new Task(subject.pid()), subject.finder()).stream())
                        .findFirst());
        if (refusal.isPresent()) {
            notices.add(PatchChoice.notice("all probes", refusal.get()));
            return List.of();
        }
        List<PatchedFile> patched = new ArrayList<>();
        files.forEach((id, file) -> {
            if (subjects().stream().allMatch(subject -> startsWith(subject, id))) {
                file.patch(obstacles.imports()).ifPresent(patched::add);
            } else {
                notices.add(PatchChoice.notice(file.elf().name(), "the target does not have it as tracing begins"));
            }
        });
        return patched;
    }

    private boolean startsWith(Subject subject, FileId file) {
        ObjectFinder.Found found = bindings.get(new Binding(file, subject.pid()));
        return found != null && !subject.finder().startsWithout(found);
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
                && subjects().stream()
                        .allMatch(subject -> SignalHandlers.areRuledOut(new Task(subject.pid()), subject.finder()));
    }

    /** The offset of the file's initialiser; empty if the file is loaded already, or its loading cannot be awaited. */
    private Optional<Long> initialiser(Binding binding) {
        FileProbes file = requireNonNull(files.get(binding.file()));
        if (loaded.contains(binding) && !fileWide) {
            return Optional.empty();
        }
        Optional<Long> offset = file.elf().initialiser().filter(found -> !fileWide);
        if (offset.isEmpty()) {
            notices.add(
                    "the kernel does not raise the semaphores of " + file.elf().name()
                            + " in processes that load it from now on, so those markers can stay off there; attach with "
                            + Setting.PROCESS);
        }
        return offset;
    }

    private void addPauses(Subject subject, ObjectFinder.Found file, Map<Binding, List<PauseSite>> pauses) {
        try (ElfFile elf = ElfFile.open(file.path(), file.name())) {
            Binding binding = new Binding(elf.id(), subject.pid());
            FileProbes known = files.get(binding.file());
            pauses.put(binding, PauseSite.inCLibrary(known == null ? elf : known.elf()));
            bindings.putIfAbsent(binding, file);
        } catch (BinaryException e) {
            // Without pauses the probes still work, and any gap is reported.
        }
    }

    List<String> notices() {
        return List.copyOf(notices);
    }

    private List<Subject> subjects() {
        if (subjects == null) {
            subjects = new ArrayList<>();
            for (Task process : scope.processes()) {
                subjects.add(new Subject(process.id(), ObjectFinder.forProcess(process)));
            }
            Plan.Launch launch = scope.launch().orElse(null);
            if (launch != null && scope.isMarked()) {
                subjects.add(new Subject(launch.pid(), ObjectFinder.forCommand(launch)));
            } else if (!scope.isMarked()) {
                subjects.add(new Subject(ProbedFile.EVERYONE, ObjectFinder.forMachine()));
            }
        }
        return subjects;
    }

    /** The files that the target has, or will start with; for the machine, its C library. */
    List<ObjectFinder.Found> startingFiles() {
        SequencedMap<String, ObjectFinder.Found> found = new LinkedHashMap<>();
        for (Subject subject : subjects()) {
            ObjectFinder finder = subject.finder();
            (subject.pid() == ProbedFile.EVERYONE ? finder.find("libc") : finder.allOfInterpreter())
                    .forEach(file -> found.putIfAbsent(file.name(), file));
        }
        return List.copyOf(found.values());
    }

    /** The files of a library that the machine has, or that a command or one of some programs would load if it asked. */
    List<ObjectFinder.Found> loadedOnDemand(String library, Predicate<String> isSuchProgram) {
        return subjects().stream()
                .filter(subject -> subject.pid() == ProbedFile.EVERYONE
                        ? scope.processes().isEmpty()
                        : !subject.finder().isRunning()
                                || subject.finder().allOfInterpreter().stream()
                                        .anyMatch(file -> isSuchProgram.test(Loader.nameOf(file.name()))))
                .flatMap(subject -> subject.finder().find(library).stream())
                .toList();
    }

    /** Adds a probe that the user has not named, and so says nothing of where it is missing. */
    void addIfPossible(EventSpec.Probe spec) {
        List<String> earlier = List.copyOf(notices);
        int first = probes.size();
        try {
            add(spec);
        } catch (RequestException e) {
            // Whoever needs the probe tells of what is missed without it.
        }
        notices.retainAll(earlier);
        unloaded.values().forEach(some -> some.removeIf(probe -> probe.index() >= first));
    }

    void notice(String message) {
        notices.add(message);
    }

    /** The paths of the target's programs that are written in Go. */
    List<String> goPrograms() {
        return subjects().stream()
                .flatMap(subject -> subject.finder().program().stream())
                .filter(ObjectFinder.Found::isGo)
                .map(ObjectFinder.Found::name)
                .distinct()
                .toList();
    }

    void add(EventSpec.Probe spec) {
        add(new ProbeCompiler(spec, request, values, routines, overlaps));
    }

    /** Adds those of a clause's probes that exist, and throws only if none does. */
    void addAny(List<PlaceCompiler> alternatives) {
        List<RequestException> failures = new ArrayList<>();
        for (PlaceCompiler compiler : alternatives) {
            try {
                add(compiler);
            } catch (RequestException e) {
                failures.add(compiler.located(e));
            }
        }
        if (!failures.isEmpty() && failures.size() == alternatives.size()) {
            throw failures.getFirst();
        }
        failures.forEach(failure -> notices.add("going on without " + failure.getMessage()));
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
        List<String> earlier = List.copyOf(notices);
        try {
            add(compiler, spec.object());
        } catch (RequestException e) {
            if (!MOVED_TO_LIBC.contains(spec.object())) {
                throw e;
            }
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
        for (Subject subject : subjects()) {
            List<ObjectFinder.Found> found = subject.finder().find(object);
            // In a cgroup, what the processes use now counts; the machine's own file is the last resort.
            if (!scope.isMarked() && (subject.pid() == ProbedFile.EVERYONE ? !added.isEmpty() : !anyInUse(found))) {
                continue;
            }
            for (ObjectFinder.Found file : found) {
                names.add(file.name());
                isUnloaded = isUnloaded && subject.finder().startsWithout(file);
                try {
                    add(compiler, subject, file, added);
                } catch (RequestException e) {
                    failure = failure == null ? e : failure;
                }
            }
            if (!fileWide && !anyInUse(found)) {
                notices.add("process " + subject.pid() + " does not use " + object + " now"
                        + (found.isEmpty()
                                ? ", and is not probed there"
                                : "; its probes fire once it loads that file"));
            }
        }
        if (added.isEmpty()) {
            throw failure != null ? failure : subjects().getLast().finder().notFound(object);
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

    private void add(PlaceCompiler compiler, Subject subject, ObjectFinder.Found found, Set<FileId> added) {
        ElfFile elf = found.open();
        FileId id = elf.id();
        FileProbes file = files.get(id);
        if (file == null) {
            // Children and unrelated processes may be started with other tunables.
            boolean sharesLoader = !fileWide
                    && subjects().stream().allMatch(each -> each.finder().sharesLoader());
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
        Binding binding = new Binding(id, fileWide ? ProbedFile.EVERYONE : subject.pid());
        bindings.putIfAbsent(binding, found);
        if (found.inUse() && subject.finder().isRunning()) {
            loaded.add(binding);
        }
    }

    @Override
    public void close() {
        files.values().forEach(FileProbes::close);
    }
}
