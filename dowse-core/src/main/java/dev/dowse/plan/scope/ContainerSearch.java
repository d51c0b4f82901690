package dev.dowse.plan.scope;

import dev.dowse.event.Workload;
import dev.dowse.linux.proc.Cgroups;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import dev.dowse.service.Inventory;
import dev.dowse.service.Workloads;
import dev.dowse.wording.Suggestions;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Finds containers and pods among those that the runtimes list. Each is then followed by its name, and not by its id. */
record ContainerSearch(Workloads workloads) {
    private static final String HOW_TO_REACH =
            "run as root, and name a socket that is elsewhere in DOCKER_HOST, CONTAINERD_ADDRESS or CONTAINER_RUNTIME_ENDPOINT";

    /** The name that a container keeps when it is made again. */
    private record Identity(String runtime, String name) {
        static Identity of(Workload.Container container, Optional<Workload.Pod> pod) {
            return new Identity(container.runtime(), pod.map(own -> own + "/").orElse("") + container.name());
        }

        static Identity of(Inventory.ListedContainer listed) {
            return of(listed.container(), listed.pod());
        }
    }

    CgroupChoice find(Target.Container target) {
        String given = target.nameOrId();
        List<Inventory.ListedContainer> all = workloads.inventory().containers();
        List<Inventory.ListedContainer> named = all.stream()
                .filter(listed -> ("/" + Identity.of(listed).name).endsWith("/" + given))
                .toList();
        List<Inventory.ListedContainer> found = named.isEmpty()
                ? all.stream()
                        .filter(listed -> listed.container().id().startsWith(given))
                        .toList()
                : named;
        // A kubelet keeps a container's last attempt beside its present one.
        Map<Identity, Inventory.ListedContainer> distinct =
                found.stream().collect(Collectors.toMap(Identity::of, listed -> listed, (first, _) -> first));
        if (distinct.isEmpty()) {
            throw missing(
                    "container",
                    given,
                    all.stream().map(listed -> listed.container().name()).toList());
        }
        if (distinct.size() > 1) {
            throw new RequestException("'" + given + "' could be " + distinct.size() + " containers; give one of "
                    + Suggestions.few(distinct.values().stream()
                            .map(ContainerSearch::describe)
                            .sorted()
                            .toList()));
        }
        Inventory.ListedContainer only = distinct.values().iterator().next();
        Optional<Identity> wanted = Optional.of(Identity.of(only));
        return choice(
                "the container " + describe(only),
                at -> at.workload()
                        .container()
                        .map(container -> Identity.of(container, at.workload().pod()))
                        .equals(wanted),
                Cgroups.all().stream()
                        .map(Cgroups.Node::path)
                        .filter(only.isCgroup())
                        .findFirst());
    }

    private static String describe(Inventory.ListedContainer listed) {
        Workload.Container container = listed.container();
        return Identity.of(listed).name + " (" + container.runtime() + " "
                + Workload.Container.shortened(container.id()) + ")";
    }

    CgroupChoice find(Target.Pod target) {
        List<Workload.Pod> all = workloads.inventory().pods().stream()
                .map(Inventory.ListedPod::pod)
                .toList();
        List<String> found = all.stream()
                .filter(pod -> pod.name().equals(target.name()))
                .filter(pod -> target.namespace().orElse(pod.namespace()).equals(pod.namespace()))
                .map(Workload.Pod::toString)
                .distinct()
                .sorted()
                .toList();
        if (found.isEmpty()) {
            throw missing(
                    "pod",
                    target.toString(),
                    all.stream().map(Workload.Pod::toString).toList());
        }
        if (found.size() > 1) {
            throw new RequestException(
                    "'" + target + "' could be " + found.size() + " pods; give one of " + Suggestions.few(found));
        }
        Optional<String> wanted = Optional.of(found.getFirst());
        return choice(
                "the pod " + found.getFirst(), at -> at.workload().part("pod").equals(wanted), Optional.empty());
    }

    CgroupChoice find(Target.Pods target) {
        Predicate<Workload.Pod> isInNamespace =
                pod -> target.namespaces().isEmpty() || target.namespaces().contains(pod.namespace());
        Inventory inventory = workloads.inventory();
        if (inventory.pods().isEmpty() && !inventory.failures().isEmpty()) {
            throw new RequestException(inventory.failures().getFirst() + "; " + HOW_TO_REACH);
        }
        List<String> found = inventory.pods().stream()
                .filter(listed ->
                        isInNamespace.test(listed.pod()) && target.labels().matches(listed.labels()))
                .map(listed -> listed.pod().toString())
                .distinct()
                .sorted()
                .toList();
        return choice(
                found.isEmpty()
                        ? "no matching pod"
                        : (found.size() == 1 ? "the pod " : "the pods ") + Suggestions.few(found),
                at -> at.workload().pod().filter(isInNamespace).isPresent()
                        && target.labels().matches(at.labels()),
                Optional.empty());
    }

    private CgroupChoice choice(String name, Predicate<Workloads.Located> isWanted, Optional<String> lastingPath) {
        // A pod's cgroup is the pod's, whichever container it turns out to have.
        return new CgroupChoice(
                name,
                path -> Optional.of(workloads.locate(path))
                        .filter(at -> at.isSettled() || isWanted.test(at))
                        .map(isWanted::test),
                lastingPath,
                CgroupChoice.Kind.CONTAINERS);
    }

    private RequestException missing(String kind, String given, Collection<String> names) {
        List<String> failures = workloads.inventory().failures();
        List<String> sorted = names.stream().distinct().sorted().toList();
        String advice = !failures.isEmpty()
                ? failures.getFirst()
                : sorted.isEmpty()
                        ? "no runtime here lists any, so " + HOW_TO_REACH
                        : "give one of " + Suggestions.few(sorted);
        return new RequestException(
                "there is no " + kind + " '" + given + "'; " + Suggestions.orElse(given, sorted, advice));
    }
}
