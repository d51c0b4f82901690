package dev.dowse.plan;

import dev.dowse.linux.proc.Task;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Those in whose files a plan's probes are looked for: the target's processes, its command, or the machine. */
final class ProbeSubjects {
    record Subject(int pid, ObjectFinder finder) {}

    /** The files that a probe's object means for one subject. */
    record Finding(Subject subject, List<ObjectFinder.Found> files) {}

    private final Scope scope;
    private final Optional<Newcomers> newcomers;
    private @Nullable List<Subject> all;

    /** With {@code newcomers}, the plan is for the files that those have brought to a running trace. */
    ProbeSubjects(Scope scope, Optional<Newcomers> newcomers) {
        this.scope = scope;
        this.newcomers = newcomers;
    }

    List<Subject> all() {
        if (all == null) {
            all = make();
        }
        return all;
    }

    private List<Subject> make() {
        List<Subject> subjects = new ArrayList<>();
        for (Task process : scope.processes()) {
            subjects.add(new Subject(process.id(), ObjectFinder.forProcess(process)));
        }
        Plan.Launch launch = scope.launch().orElse(null);
        if (launch != null && scope.isMarked()) {
            subjects.add(new Subject(launch.pid(), ObjectFinder.forCommand(launch)));
        } else if (!scope.isMarked() && newcomers.isEmpty()) {
            subjects.add(new Subject(ProbedFile.EVERYONE, ObjectFinder.forMachine()));
        }
        newcomers
                .flatMap(Newcomers::replaced)
                .map(file -> ObjectFinder.forCommand(new Plan.Launch(Task.self().id(), file)))
                .ifPresent(finder -> subjects.add(new Subject(ProbedFile.EVERYONE, finder)));
        return subjects;
    }

    /** The subjects whose files the target can have, which for containers the machine's are not. */
    private Stream<Subject> plausible() {
        return all().stream().filter(subject -> subject.pid() != ProbedFile.EVERYONE || !scope.isInContainers());
    }

    /** In a cgroup, what the processes have counts. The machine's own file is the last resort. */
    List<Finding> find(String object) {
        List<Finding> findings = new ArrayList<>();
        for (Subject subject : object.contains("/") ? all() : plausible().toList()) {
            boolean isNeedless = subject.pid() == ProbedFile.EVERYONE && newcomers.isEmpty() && !findings.isEmpty();
            List<ObjectFinder.Found> files =
                    isNeedless ? List.of() : subject.finder().find(object);
            if (scope.cgroups().isPresent()) {
                files = files.stream()
                        .filter(file -> counts(subject, file))
                        .map(file -> LastingPaths.of(file, new Task(subject.pid())))
                        .toList();
            }
            if (scope.isMarked() || !files.isEmpty()) {
                findings.add(new Finding(subject, files));
            }
        }
        return findings;
    }

    /** A file that a process does not map counts if it is its container's, or if the process may be about to load it. */
    private boolean counts(Subject subject, ObjectFinder.Found file) {
        if (subject.pid() == ProbedFile.EVERYONE) {
            return newcomers
                    .flatMap(Newcomers::replaced)
                    .map(path -> path.toString().equals(file.name()))
                    .orElse(true);
        }
        return file.inUse()
                || (subject.finder().isInRoot(file)
                        && (newcomers.isPresent() || subject.finder().hasOwnRoot()));
    }

    /** The subject that can best say what is there in place of a file that nobody has. */
    ObjectFinder last() {
        return plausible().reduce((_, later) -> later).orElse(all().getLast()).finder();
    }

    /** The files that the target has, or will start with; for the machine, its C library. */
    List<ObjectFinder.Found> startingFiles() {
        SequencedMap<String, ObjectFinder.Found> found = new LinkedHashMap<>();
        for (Subject subject : plausible().toList()) {
            ObjectFinder finder = subject.finder();
            (subject.pid() == ProbedFile.EVERYONE && newcomers.isEmpty()
                            ? finder.find("libc")
                            : finder.allOfInterpreter())
                    .forEach(file -> found.putIfAbsent(file.name(), file));
        }
        return List.copyOf(found.values());
    }

    /** The files of a library that the machine has, or that a command or one of some programs would load if it asked. */
    List<ObjectFinder.Found> loadedOnDemand(String library, Predicate<String> isSuchProgram) {
        return plausible()
                .filter(subject -> subject.pid() == ProbedFile.EVERYONE
                        ? scope.processes().isEmpty() && scope.cgroups().isEmpty()
                        : !subject.finder().isRunning()
                                || subject.finder().allOfInterpreter().stream()
                                        .anyMatch(file -> isSuchProgram.test(Loader.nameOf(file.name()))))
                .flatMap(subject -> subject.finder().find(library).stream())
                .toList();
    }

    /** The paths of the target's programs that are written in Go. */
    List<String> goPrograms() {
        return all().stream()
                .flatMap(subject -> subject.finder().program().stream())
                .filter(ObjectFinder.Found::isGo)
                .map(ObjectFinder.Found::name)
                .distinct()
                .toList();
    }
}
