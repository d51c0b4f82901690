package dev.dowse.plan.scope;

import dev.dowse.linux.proc.Cgroups;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.TargetFiles;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import dev.dowse.service.CgroupNames;
import dev.dowse.service.Workloads;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The cgroups of a target, those that are made later too.
 *
 * @param name what messages call the target
 * @param judge says of a cgroup's path whether it is the target's; empty if that cannot be told yet
 * @param lastingPath the path that the target's cgroup will have when it is made again, if that is known
 */
public record CgroupChoice(
        String name, Function<String, Optional<Boolean>> judge, Optional<String> lastingPath, Kind kind) {
    public enum Kind {
        CGROUP,
        UNIT,
        /** A container or pods, which run none of this machine's own files. */
        CONTAINERS
    }

    /** The choice of the cgroup at one path, and of all below it. */
    static CgroupChoice at(String name, String path, Kind kind) {
        return new CgroupChoice(
                name,
                other -> Optional.of(
                        path.equals("/") || CgroupNames.lineage(other).contains(path)),
                Optional.of(path),
                kind);
    }

    /**
     * Empty for a target that is not made of cgroups. It throws with the candidates, unless a name stands for one thing.
     */
    public static Optional<CgroupChoice> of(Target target, Workloads workloads) {
        return switch (target) {
            case Target.Cgroup cgroup -> Optional.of(of(cgroup));
            case Target.Service service -> Optional.of(ofService(service, workloads));
            default -> Optional.empty();
        };
    }

    private static CgroupChoice of(Target.Cgroup target) {
        Path root = requireMounted();
        Cgroups.Node cgroup = Cgroups.find(target.path())
                .orElseThrow(() -> new RequestException(
                        "there is no version 2 cgroup " + target.path() + "; give a folder below " + root));
        return at("the cgroup " + cgroup.path(), cgroup.path(), Kind.CGROUP);
    }

    private static CgroupChoice ofService(Target.Service target, Workloads workloads) {
        requireMounted();
        return switch (target) {
            case Target.Unit unit -> UnitSearch.find(unit);
            case Target.Container container -> new ContainerSearch(workloads).find(container);
            case Target.Pod pod -> new ContainerSearch(workloads).find(pod);
            case Target.Pods pods -> new ContainerSearch(workloads).find(pods);
        };
    }

    private static Path requireMounted() {
        return Cgroups.mountPoint()
                .orElseThrow(() ->
                        new RequestException("no version 2 cgroups are mounted; run 'mount -t cgroup2 none FOLDER'"));
    }

    public boolean takes(Cgroups.Node cgroup) {
        return judge.apply(cgroup.path()).orElse(false);
    }

    /** What the user is told of a service that has been found with so many processes. */
    public Optional<String> remark(int count) {
        String processes = count == 0
                ? "no process yet; each is traced as it starts"
                : count + (count == 1 ? " process" : " processes");
        return Optional.of("found " + name + ": " + processes).filter(_ -> kind != Kind.CGROUP);
    }

    /** The processes that the target has now. */
    public List<Task> processes(Workloads workloads) {
        return Cgroups.all().stream()
                .filter(this::takes)
                .flatMap(cgroup -> cgroup.processes().stream()
                        .filter(process ->
                                !process.equals(Task.self()) && !isRuntimes(process, cgroup.path(), workloads)))
                .toList();
    }

    /**
     * Whether a process in a container's cgroup runs the host's files, as runc does until it executes the program, and conmon in
     * a pod. Breakpoints in those would slow the whole machine.
     */
    public boolean isRuntimes(Task process, String cgroup, Workloads workloads) {
        return (kind == Kind.CONTAINERS || workloads.holdsContainer(cgroup)) && runsHostsFiles(process);
    }

    private static boolean runsHostsFiles(Task process) {
        Task thread = process.liveThread().orElse(process);
        String program = thread.link("exe").orElse("");
        // runc and crun run from a copy of themselves in memory, or from a mount that they have removed.
        boolean isOwn = program.endsWith(" (deleted)")
                ? !program.startsWith("/memfd:") && !program.startsWith("/ ")
                : TargetFiles.isSame(thread.file("exe"), thread.file("root") + program);
        // The host's root is init's, or this process's where a sandbox hides init.
        return !program.isEmpty()
                && (!isOwn
                        || Stream.of("/proc/1/root", "/")
                                .anyMatch(root -> TargetFiles.isSame(thread.file("root"), root)));
    }
}
