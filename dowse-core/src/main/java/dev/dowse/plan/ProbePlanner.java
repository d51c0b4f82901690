package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.binary.BinaryException;
import dev.dowse.binary.ElfFile;
import dev.dowse.binary.FileId;
import dev.dowse.process.Task;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.stream.Label;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Resolves probes one by one, and gathers them by file and process. */
final class ProbePlanner {
    private static final int NAMES_LISTED = 4;

    private static final Set<String> HOLD_AT = Set.of("execve", "fexecve", "pthread_exit");

    private record Subject(int pid, ObjectFinder finder) {}

    private record Resolution(EventSpec.Probe spec, FileId file) {}

    private record Site(EventSpec.Probe.Kind kind, FileId file, long offset, List<EventSpec.Probe.Argument> values) {}

    private record Binding(FileId file, int pid) {}

    private final Scope scope;
    private final boolean fileWide;
    private final Map<Resolution, List<Probe>> resolved = new HashMap<>();
    private final Map<Site, Probe> probes = new LinkedHashMap<>();
    private final Map<Binding, Set<Probe>> bindings = new LinkedHashMap<>();
    private final Map<FileId, Path> paths = new HashMap<>();
    private final Set<String> notices = new LinkedHashSet<>();
    private @Nullable List<Subject> subjects;

    ProbePlanner(Scope scope, Request.Children children) {
        this.scope = scope;
        this.fileWide = !scope.isMarked() || children == Request.Children.EVERYTHING;
    }

    List<Probe> probes() {
        return List.copyOf(probes.values());
    }

    /** Once all probes have been added. */
    List<ProbedFile> files() {
        Map<Binding, List<ProbedFile.Hold>> holds = new HashMap<>();
        if (!fileWide && !probes.isEmpty()) {
            subjects().forEach(subject -> subject.finder().cLibrary().forEach(file -> addHolds(subject, file, holds)));
        }
        return bindings.entrySet().stream()
                .map(entry -> new ProbedFile(
                        requireNonNull(paths.get(entry.getKey().file())),
                        entry.getKey().file(),
                        entry.getKey().pid(),
                        List.copyOf(entry.getValue()),
                        holds.getOrDefault(entry.getKey(), List.of())))
                .toList();
    }

    private void addHolds(Subject subject, ObjectFinder.Found file, Map<Binding, List<ProbedFile.Hold>> holds) {
        try (ElfFile elf = ElfFile.open(file.path(), file.name())) {
            List<ProbedFile.Hold> found = elf.functions().all().stream()
                    .filter(function -> HOLD_AT.contains(function.name()))
                    .flatMap(function -> elf.codeOffset(function.address()).stream()
                            .mapToObj(offset ->
                                    new ProbedFile.Hold(offset, function.name().contains("exec"))))
                    .distinct()
                    .toList();
            Binding binding = new Binding(elf.id(), subject.pid());
            paths.putIfAbsent(binding.file(), file.path());
            bindings.putIfAbsent(binding, new LinkedHashSet<>());
            holds.put(binding, found);
        } catch (BinaryException e) {
            // Without holds the probes still work, and any gap is reported.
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

    void add(EventSpec.Probe spec) {
        List<Probe.Register> arguments = registers(spec);
        RequestException failure = null;
        boolean added = false;
        for (Subject subject : subjects()) {
            List<ObjectFinder.Found> files = subject.finder().find(spec.object());
            // In a cgroup, what the processes use now counts; the machine's own file is the last resort.
            if (!scope.isMarked() && (subject.pid() == ProbedFile.EVERYONE ? added : !anyInUse(files))) {
                continue;
            }
            for (ObjectFinder.Found file : files) {
                try {
                    add(spec, arguments, subject.pid(), file);
                    added = true;
                } catch (RequestException e) {
                    failure = failure == null ? e : failure;
                }
            }
            if (!fileWide && !anyInUse(files)) {
                notices.add("process " + subject.pid() + " does not use " + spec.object() + " now"
                        + (files.isEmpty()
                                ? ", and is not probed there"
                                : "; its probes fire once it loads that file"));
            }
        }
        if (!added) {
            throw failure != null ? failure : subjects().getLast().finder().notFound(spec.object());
        }
        if (failure != null) {
            notices.add(requireNonNull(failure.getMessage()));
        }
    }

    private static boolean anyInUse(List<ObjectFinder.Found> files) {
        return files.stream().anyMatch(ObjectFinder.Found::inUse);
    }

    private void add(EventSpec.Probe spec, List<Probe.Register> arguments, int pid, ObjectFinder.Found file) {
        try (ElfFile elf = ElfFile.open(file.path(), file.name())) {
            FileId id = elf.id();
            List<Probe> found = resolved.computeIfAbsent(
                    new Resolution(spec, id), key -> resolve(spec, arguments, elf, file.name()));
            paths.putIfAbsent(id, file.path());
            bindings.computeIfAbsent(
                            new Binding(id, fileWide ? ProbedFile.EVERYONE : pid), key -> new LinkedHashSet<>())
                    .addAll(found);
        } catch (BinaryException e) {
            throw new RequestException(requireNonNull(e.getMessage()), e);
        }
    }

    private List<Probe> resolve(EventSpec.Probe spec, List<Probe.Register> arguments, ElfFile elf, String file) {
        ReturnHazards hazards = spec.kind() == EventSpec.Probe.Kind.UPROBE ? null : new ReturnHazards(elf);
        Map<String, Set<String>> skipped = new LinkedHashMap<>();
        Label object = new Label(file);
        FileId id = elf.id();
        List<Probe> found = new ArrayList<>();
        for (Places.Place place : new Places(elf, file).find(spec.where())) {
            Optional<String> obstacle =
                    place.obstacle().or(() -> hazards == null ? Optional.empty() : hazards.at(place));
            if (obstacle.isPresent()) {
                skipped.computeIfAbsent(obstacle.get(), key -> new TreeSet<>()).add(place.name());
            } else {
                found.add(probes.computeIfAbsent(
                        new Site(spec.kind(), id, place.offset(), spec.arguments()),
                        site -> new Probe(
                                probes.size(),
                                spec.kind(),
                                object,
                                new Label(place.name()),
                                site.offset(),
                                arguments)));
            }
        }
        for (Map.Entry<String, Set<String>> entry : skipped.entrySet()) {
            String message = list(entry.getValue()) + " in " + file + ": " + entry.getKey();
            if (found.isEmpty()) {
                throw new RequestException("cannot probe " + message);
            }
            notices.add("not probing " + message);
        }
        if (hazards != null && hazards.unwinds()) {
            notices.add("warning: " + file + " uses exceptions or panics; one that passes through a function with a"
                    + " return probe aborts the program (uprobe: is always safe)");
        }
        return found;
    }

    private static String list(Set<String> names) {
        String some = names.stream().limit(NAMES_LISTED).collect(Collectors.joining(", "));
        return names.size() > NAMES_LISTED ? some + " and " + (names.size() - NAMES_LISTED) + " more" : some;
    }

    private static List<Probe.Register> registers(EventSpec.Probe spec) {
        List<Probe.Register> registers = new ArrayList<>();
        for (EventSpec.Probe.Argument argument : spec.arguments()) {
            if (spec.kind() == EventSpec.Probe.Kind.URETPROBE) {
                throw new RequestException("a uretprobe shows only the result; use call: for the arguments as well");
            }
            if (!argument.expression().matches("arg[0-5]")) {
                throw new RequestException(
                        "this version cannot show '" + argument.expression() + "'; use arg0 to arg5");
            }
            registers.add(new Probe.Register(
                    new Label(argument.name()), argument.expression().charAt(3) - '0'));
        }
        return List.copyOf(registers);
    }
}
