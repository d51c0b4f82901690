package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.FileId;
import dev.dowse.linux.proc.Cgroups;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.proc.Viewers;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.linux.sys.Users;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Whose events count, with every name resolved.
 *
 * @param kind one of the {@code SCOPE_} constants
 * @param value a cgroup's id or a uid
 * @param processes the processes whose files short names refer to, and to which probes can be bound
 * @param launch the command, if its own events can be in scope
 * @param excluded processes that are left out
 */
public record Scope(
        int kind,
        long value,
        Set<Integer> cpus,
        Set<Integer> pids,
        Set<Integer> tids,
        List<Task> processes,
        Optional<Plan.Launch> launch,
        Set<Integer> excluded) {

    static Scope of(Request request, Optional<Plan.Launch> launch) {
        if (!Task.isProcOurs()) {
            throw new SystemException(
                    "/proc does not show this pid namespace; mount one that does (unshare --mount-proc)");
        }
        if (request.targeting().comms().size() > Abi.MAX_COMMS) {
            throw new RequestException(
                    request.targeting().comms().size() + " thread names were given; give at most " + Abi.MAX_COMMS);
        }
        Set<Integer> excluded = new HashSet<>(request.targeting().excludedPids());
        Set<Integer> none = Set.of();
        if (request.targeting().target().isEmpty()) {
            if (launch.isEmpty()) {
                throw new RequestException("there is nothing to trace; " + Setting.SOME_TARGET);
            }
            return new Scope(Abi.SCOPE_MARKED, 0, none, none, none, List.of(), launch, excluded);
        }
        Target target = request.targeting().target().get();
        if (!(target instanceof Target.Running)) {
            excluded.addAll(Viewers.ofThisProcess());
        }
        return switch (target) {
            case Target.Running(Set<Integer> pids, Set<Integer> tids) -> {
                List<Task> processes = Stream.concat(
                                pids.stream().map(pid -> pid == Task.self().id() ? Task.self() : processOf(pid, true)),
                                tids.stream().map(tid -> processOf(tid, false)))
                        .distinct()
                        .toList();
                yield new Scope(Abi.SCOPE_MARKED, 0, none, pids, tids, processes, Optional.empty(), excluded);
            }
            case Target.Cgroup(Path path) -> {
                Path folder = cgroup(path);
                List<Task> members = Cgroups.processes(folder);
                yield new Scope(Abi.SCOPE_CGROUP, idOf(folder), none, none, none, members, launch, excluded);
            }
            case Target.Named _, Target.Service _ -> throw new RequestException("this target cannot be found yet");
            case Target.User(String name) ->
                new Scope(Abi.SCOPE_USER, uid(name), none, none, none, List.of(), launch, excluded);
            case Target.Cpus(Set<Integer> cpus) ->
                new Scope(Abi.SCOPE_CPUS, 0, existing(cpus), none, none, List.of(), launch, excluded);
            case Target.Machine _ -> new Scope(Abi.SCOPE_MACHINE, 0, none, none, none, List.of(), launch, excluded);
        };
    }

    /** This scope with the processes that it has now, when a command has been running for a while. */
    Scope withProcesses(List<Task> running) {
        List<Task> now = kind == Abi.SCOPE_CGROUP
                ? Cgroups.withId(value).map(Cgroups::processes).orElse(List.of())
                : running;
        return new Scope(kind, value, cpus, pids, tids, now, Optional.empty(), excluded);
    }

    /** Whether the scope is a list of processes and threads, which can all end. */
    public boolean isMarked() {
        return kind == Abi.SCOPE_MARKED;
    }

    /** Whether the tracer's own process has been named. */
    public boolean hasSelf() {
        return pids.contains(Task.self().id());
    }

    public static RequestException ended(int id, boolean isProcess) {
        return new RequestException("there is no running " + (isProcess ? "process " : "thread ") + id
                + "; find the id with 'ps -e" + (isProcess ? "" : "L") + "'");
    }

    public static Task processOf(int id, boolean isProcess) {
        Task task = new Task(id);
        Task process = task.process().orElseThrow(() -> ended(id, isProcess));
        if (isProcess && process.id() != id) {
            throw new RequestException(
                    id + " is a thread of process " + process.id() + "; use " + Setting.ONE_THREAD.with(id)
                            + " for that thread, or " + Setting.ONE_PROCESS.with(process.id()) + " for them all");
        }
        if (isProcess ? process.liveThread().isEmpty() : !task.isAlive()) {
            throw ended(id, isProcess);
        }
        if (process.equals(Task.self())) {
            throw new RequestException(id + " is the tracer itself; name another process");
        }
        return process;
    }

    private static Path cgroup(Path path) {
        return Cgroups.find(path)
                .orElseThrow(() -> new RequestException(Cgroups.mountPoint()
                        .map(root -> "there is no version 2 cgroup " + path + "; give a folder below " + root)
                        .orElse("no version 2 cgroups are mounted; run 'mount -t cgroup2 none FOLDER'")));
    }

    /** A cgroup's id is the inode number of its folder. */
    private static long idOf(Path cgroup) {
        try {
            return FileId.of(cgroup).inode();
        } catch (IOException e) {
            throw new RequestException("cannot read the cgroup " + cgroup + "; check that it still exists", e);
        }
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
