package dev.dowse.service;

import dev.dowse.event.Workload;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The containers and pods that runtimes have listed at one time.
 *
 * @param failures a message for each runtime that did not answer
 */
public record Inventory(List<ListedContainer> containers, List<ListedPod> pods, List<String> failures) {
    static final Inventory EMPTY = new Inventory(List.of(), List.of(), List.of());

    /** A container, and a test of whether a cgroup's path is its own. */
    public record ListedContainer(
            Workload.Container container, Optional<Workload.Pod> pod, Predicate<String> isCgroup) {
        /** A container whose cgroup is named after its id, as {@code ID}, {@code docker-ID.scope} and the like. */
        ListedContainer(Workload.Container container, Optional<Workload.Pod> pod) {
            this(
                    container,
                    pod,
                    path -> path.contains(container.id())
                            && CgroupNames.containerId(path)
                                    .filter(container.id()::equals)
                                    .isPresent());
        }
    }

    /** A pod, with the labels that it had as it was made. Its sandbox has a cgroup as a container does. */
    public record ListedPod(Workload.Pod pod, Map<String, String> labels, String sandboxId) {}

    static Inventory of(List<ListedContainer> containers) {
        return new Inventory(containers, List.of(), List.of());
    }

    /** Asks every runtime of this machine. */
    static Inventory take() {
        Inventory all = new Inventory(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        ContainerRuntime.installed().forEach(runtime -> {
            try {
                Inventory own = runtime.list();
                own.containers.stream().filter(listed -> !all.has(listed)).forEach(all.containers::add);
                all.pods.addAll(own.pods);
            } catch (IOException e) {
                all.failures.add("cannot ask " + runtime + ": " + e.getMessage());
            }
        });
        return all;
    }

    private boolean has(ListedContainer listed) {
        return containers.stream().anyMatch(known -> known.container.id().equals(listed.container.id()));
    }

    /** The container that a cgroup is, or is below. Of nested ones it is the outermost, which this machine runs. */
    Optional<ListedContainer> containerAt(String path) {
        return CgroupNames.lineage(path).stream()
                .flatMap(ancestor -> containers.stream().filter(listed -> listed.isCgroup.test(ancestor)))
                .findFirst();
    }

    /** The pod that a cgroup is, or is below. The kubelet names a pod's cgroup after its uid. */
    Optional<ListedPod> podAt(String path) {
        String plain = path.replace('_', '-');
        return pods.stream()
                .filter(listed -> !listed.pod.uid().isEmpty() && plain.contains("pod" + listed.pod.uid()))
                .findFirst();
    }
}
