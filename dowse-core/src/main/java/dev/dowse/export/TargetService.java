package dev.dowse.export;

import dev.dowse.event.Workload;
import dev.dowse.linux.proc.Cgroups;
import dev.dowse.linux.proc.Task;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Scope;
import dev.dowse.request.Target;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * What all of a target's processes have in common as its trace starts. It names what is added up over all of them, as a
 * script's maps are.
 *
 * @param name that of the processes
 * @param tracersUnit the unit that dowse itself runs in
 */
public record TargetService(Optional<String> name, Workload workload, Optional<String> tracersUnit) {
    private static final int LONGEST_COMM = 15;

    public static TargetService of(Plan plan) {
        Scope scope = plan.scope();
        Target target = plan.request().targeting().target().orElse(null);
        Workload own = workloadOf(scope, List.of(Task.self()));
        return switch (target) {
            case null -> new TargetService(scope.launch().map(TargetService::nameOf), own, own.unit());
            case Target.Running _, Target.Named _, Target.Unit _, Target.Container _, Target.Pod _ ->
                new TargetService(
                        common(
                                scope.processes(),
                                process -> Optional.of(process.comm()).filter(comm -> !comm.isEmpty())),
                        workloadOf(scope, scope.processes()),
                        own.unit());
            // What runs in these now says nothing of what will.
            case Target.Pods _, Target.Cgroup _, Target.User _, Target.Cpus _, Target.Machine _ ->
                new TargetService(Optional.empty(), Workload.NONE, own.unit());
        };
    }

    /** The name that the kernel gives a command, which may have ended already. */
    private static String nameOf(Plan.Launch command) {
        String file = String.valueOf(command.program().getFileName());
        return file.substring(0, Math.min(file.length(), LONGEST_COMM));
    }

    private static Workload workloadOf(Scope scope, List<Task> processes) {
        List<Workload> all = Cgroups.of(Set.copyOf(processes)).stream()
                .map(cgroup -> scope.workloads().of(cgroup.id()))
                .toList();
        return new Workload(common(all, Workload::unit), common(all, Workload::container), common(all, Workload::pod));
    }

    private static <T, P> Optional<P> common(List<T> all, Function<T, Optional<P>> part) {
        List<Optional<P>> distinct = all.stream().map(part).distinct().limit(2).toList();
        return distinct.size() == 1 ? distinct.getFirst() : Optional.empty();
    }
}
