package dev.dowse.plan.scope;

import dev.dowse.linux.proc.Task;
import dev.dowse.linux.proc.Viewers;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import dev.dowse.request.Targeting;
import dev.dowse.wording.Setting;
import dev.dowse.wording.Suggestions;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The running processes and threads that a target lists, by id or by name.
 *
 * @param takesDescendants whether the processes that descend from them are in scope, those that exist already too
 * @param viewers the descendants that carry the tracer's output, and so are not
 */
public record ListedTasks(Set<Integer> pids, Set<Integer> tids, boolean takesDescendants, Set<Integer> viewers) {
    private static final ListedTasks NONE = new ListedTasks(Set.of(), Set.of(), false, Set.of());

    /** Throws unless one of them at least is running. {@code remarks} is told of those that are not, and of children. */
    public static ListedTasks of(Targeting targeting, Consumer<String> remarks) {
        Target target = targeting.target().orElse(null);
        boolean follows = target instanceof Target.Running && targeting.children() != Request.Children.NOTHING;
        // Finding the viewers reads every descriptor of the machine, so it is done only where one could come into
        // scope.
        Set<Integer> viewers =
                new HashSet<>(follows || target instanceof Target.Named ? Viewers.ofThisProcess() : Set.of());
        Target.Running ids =
                switch (target) {
                    case Target.Running running -> running;
                    case Target.Named named -> ProcessNames.resolve(named, viewers, remarks);
                    case null, default -> null;
                };
        if (ids == null) {
            return NONE;
        }
        Set<Integer> pids = living(ids.pids(), true, remarks);
        Set<Integer> tids = living(ids.tids(), false, remarks);
        if (pids.isEmpty() && tids.isEmpty()) {
            throw ended(
                    ids.pids().isEmpty() ? ids.tids() : ids.pids(), !ids.pids().isEmpty());
        }
        if (targeting.children() == Request.Children.NOTHING) {
            tellOfChildren(pids, remarks);
            return new ListedTasks(pids, tids, false, Set.of());
        }
        viewers.removeAll(pids);
        return new ListedTasks(pids, tids, true, viewers);
    }

    private static Set<Integer> living(Set<Integer> ids, boolean areProcesses, Consumer<String> remarks) {
        Set<Integer> living = new LinkedHashSet<>();
        for (int id : ids) {
            if ((areProcesses && id == Task.self().id())
                    || processOf(id, areProcesses).isPresent()) {
                living.add(id);
            } else {
                remarks.accept(goingOnWithout(id, areProcesses));
            }
        }
        return living;
    }

    private static void tellOfChildren(Set<Integer> pids, Consumer<String> remarks) {
        List<Task> parents = pids.stream()
                .map(Task::new)
                .filter(process -> !process.equals(Task.self()))
                .toList();
        List<Task> children = Family.descendantsOf(parents);
        // The rest of the pipeline that the tracer is in has the same parent.
        Set<Integer> viewers = children.stream()
                        .anyMatch(child -> child.parentId() == Task.self().parentId())
                ? Viewers.ofThisProcess()
                : Set.of();
        List<String> names = children.stream()
                .filter(child -> !viewers.contains(child.id()))
                .map(Task::comm)
                .toList();
        if (!names.isEmpty()) {
            remarks.accept("the target has " + (names.size() == 1 ? "a descendant" : names.size() + " descendants")
                    + " ("
                    + Suggestions.few(names.stream().distinct().toList()) + "), which "
                    + (names.size() == 1 ? "is" : "are") + " left out; " + Setting.FOLLOW + " traces descendants too");
        }
    }

    public static String goingOnWithout(int id, boolean isProcess) {
        return (isProcess ? "process " : "thread ") + id + " is not running; going on without it";
    }

    public static RequestException ended(Set<Integer> ids, boolean areProcesses) {
        return new RequestException("there is no running " + (areProcesses ? "process " : "thread ")
                + Suggestions.few(ids.stream().map(String::valueOf).toList()) + "; find the id with 'ps -e"
                + (areProcesses ? "" : "L") + "'");
    }

    /** The process that has an id, or that has the thread with it; empty if that has ended. */
    public static Optional<Task> processOf(int id, boolean isProcess) {
        Task task = new Task(id);
        Task process = task.process().orElse(null);
        if (process != null && isProcess && process.id() != id) {
            throw new RequestException(
                    id + " is a thread of process " + process.id() + "; use " + Setting.ONE_THREAD.with(id)
                            + " for that thread, or " + Setting.ONE_PROCESS.with(process.id()) + " for them all");
        }
        if (Task.self().equals(process)) {
            throw new RequestException(id + " is the tracer itself; name another process");
        }
        return Optional.ofNullable(process)
                .filter(_ -> isProcess ? task.liveThread().isPresent() : task.isAlive());
    }

    public boolean isEmpty() {
        return pids.isEmpty() && tids.isEmpty();
    }

    /** The listed processes and those of the listed threads, and then the descendants that are in scope now. */
    public List<Task> processes() {
        List<Task> own = Stream.concat(
                        pids.stream().map(Task::new), tids.stream().flatMap(tid -> new Task(tid).process().stream()))
                .distinct()
                .toList();
        return !takesDescendants
                ? own
                : Stream.concat(
                                own.stream(),
                                Family.descendantsOf(own).stream().filter(child -> !viewers.contains(child.id())))
                        .toList();
    }
}
