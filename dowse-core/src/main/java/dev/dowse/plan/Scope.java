package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.linux.proc.Cgroups;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.proc.Viewers;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.linux.sys.Users;
import dev.dowse.plan.scope.CgroupChoice;
import dev.dowse.plan.scope.ListedTasks;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import dev.dowse.service.Workloads;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Whose events count, with every name resolved.
 *
 * @param kind one of the {@code SCOPE_} constants
 * @param user the uid of {@code SCOPE_USER}
 * @param listed the processes and threads of {@code SCOPE_MARKED}
 * @param cgroups those of {@code SCOPE_CGROUP}
 * @param processes the processes whose files short names refer to, and to which probes can be bound
 * @param launch the command, if its own events can be in scope
 * @param excluded processes that are left out
 * @param remarks what the user is told as tracing begins: what a name has been found to be, and who is left out
 */
public record Scope(
        int kind,
        long user,
        Set<Integer> cpus,
        ListedTasks listed,
        Optional<CgroupChoice> cgroups,
        Workloads workloads,
        List<Task> processes,
        Optional<Plan.Launch> launch,
        Set<Integer> excluded,
        List<String> remarks) {

    /** Throws {@link RequestException} for a name that stands for nothing, or for several things. */
    public static Scope of(Request request, Optional<Plan.Launch> launch) {
        if (!Task.isProcOurs()) {
            throw new SystemException(
                    "/proc does not show this pid namespace; mount one that does (unshare --mount-proc)");
        }
        if (request.targeting().comms().size() > Abi.MAX_COMMS) {
            throw new RequestException(
                    request.targeting().comms().size() + " thread names were given; give at most " + Abi.MAX_COMMS);
        }
        Target target = request.targeting().target().orElse(null);
        if (target == null && launch.isEmpty()) {
            throw new RequestException("there is nothing to trace; " + Setting.SOME_TARGET);
        }
        List<String> remarks = new ArrayList<>();
        Workloads workloads = new Workloads(request.tuning().warnings());
        ListedTasks listed = ListedTasks.of(request.targeting(), remarks::add);
        Optional<CgroupChoice> cgroups = Optional.ofNullable(target).flatMap(some -> CgroupChoice.of(some, workloads));
        List<Task> processes =
                cgroups.map(choice -> choice.processes(workloads)).orElseGet(listed::processes);
        cgroups.flatMap(choice -> choice.remark(processes.size())).ifPresent(remarks::add);
        int kind =
                switch (target) {
                    case null -> Abi.SCOPE_MARKED;
                    case Target.Running _, Target.Named _ -> Abi.SCOPE_MARKED;
                    case Target.Cgroup _, Target.Service _ -> Abi.SCOPE_CGROUP;
                    case Target.User _ -> Abi.SCOPE_USER;
                    case Target.Cpus _ -> Abi.SCOPE_CPUS;
                    case Target.Machine _ -> Abi.SCOPE_MACHINE;
                };
        Set<Integer> excluded = new HashSet<>(request.targeting().excludedPids());
        if (kind != Abi.SCOPE_MARKED) {
            excluded.addAll(Viewers.ofThisProcess());
        }
        return new Scope(
                kind,
                target instanceof Target.User(String name) ? uid(name) : 0,
                target instanceof Target.Cpus(Set<Integer> numbers) ? existing(numbers) : Set.of(),
                listed,
                cgroups,
                workloads,
                processes,
                launch.filter(_ -> listed.isEmpty()),
                excluded,
                remarks);
    }

    /** The processes that a request's target has now, as {@link #presentProcesses} gives them. */
    public static List<Task> processesOf(Request request) {
        return request.targeting().target().isEmpty() ? List.of() : of(request, Optional.empty()).processes;
    }

    /** This scope for a plan that is made while the trace runs, whose short names refer to these processes. */
    Scope withProcesses(List<Task> running) {
        return new Scope(kind, user, cpus, listed, cgroups, workloads, running, Optional.empty(), excluded, List.of());
    }

    /** The target's processes as they are now; none for a command, a user, some CPUs or the machine. */
    public List<Task> presentProcesses() {
        return cgroups.map(choice -> choice.processes(workloads)).orElseGet(listed::processes);
    }

    /** The processes in a cgroup and below it; none if it has gone. */
    public List<Task> processesIn(long cgroup) {
        List<Task> found = new ArrayList<>();
        workloads.pathOf(cgroup).ifPresent(path -> Cgroups.visit(path, each -> found.addAll(each.processes())));
        return found;
    }

    /** Whether a process in one of the target's cgroups is a container runtime's, whose files must get no probes. */
    public boolean isRuntimes(Task process, long cgroup) {
        return cgroups.orElseThrow()
                .isRuntimes(process, workloads.pathOf(cgroup).orElse("/"), workloads);
    }

    public Set<Integer> pids() {
        return listed.pids();
    }

    public Set<Integer> tids() {
        return listed.tids();
    }

    /** Whether the scope is a list of processes and threads, which can all end. */
    public boolean isMarked() {
        return kind == Abi.SCOPE_MARKED;
    }

    /** Whether the target is a unit, a container or pods, whose processes are in scope from their exec on. */
    public boolean isService() {
        return cgroups.filter(choice -> choice.kind() != CgroupChoice.Kind.CGROUP)
                .isPresent();
    }

    /** Whether the target is a container or pods, which run none of the machine's own files. */
    public boolean isInContainers() {
        return cgroups.filter(choice -> choice.kind() == CgroupChoice.Kind.CONTAINERS)
                .isPresent();
    }

    /** Whether the tracer's own process has been named. */
    public boolean hasSelf() {
        return pids().contains(Task.self().id());
    }

    private static long uid(String name) {
        return Users.uidOf(name).orElseGet(() -> {
            try {
                return Integer.toUnsignedLong(Integer.parseUnsignedInt(name));
            } catch (NumberFormatException e) {
                throw new RequestException("there is no user '" + name + "'; give a name or a number", e);
            }
        });
    }

    private static Set<Integer> existing(Set<Integer> cpus) {
        int count = BpfObject.possibleCpus();
        for (int cpu : cpus) {
            if (cpu < 0 || cpu >= count) {
                throw new RequestException("there is no CPU " + cpu + "; this machine has 0 to " + (count - 1));
            }
        }
        return cpus;
    }
}
