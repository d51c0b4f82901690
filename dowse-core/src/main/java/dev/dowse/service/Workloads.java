package dev.dowse.service;

import dev.dowse.event.Workload;
import dev.dowse.linux.proc.Cgroups;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Names the cgroups of one trace. A name is kept after its cgroup has gone, since its events can be decoded much later.
 * Any thread may use it.
 */
public final class Workloads {
    private static final int MOST_CGROUPS = 1 << 14;

    /** CRI-O lists a container only once its cgroup is in use, so it is asked again after this long, and ever more slowly. */
    private static final long FIRST_RETRY_NANOS = 20_000_000;

    /**
     * A cgroup, and what it belongs to.
     *
     * @param labels those of its pod
     * @param isSettled false if it may belong to a container or a pod that no runtime lists yet
     */
    public record Located(Workload workload, Map<String, String> labels, boolean isSettled) {}

    /** A cgroup's workload. One that has only its container's id so far is looked up again after {@code retryNanos}. */
    private record Name(Workload workload, long since, long retryNanos) {
        boolean holds() {
            return retryNanos == 0 || System.nanoTime() - since < retryNanos;
        }
    }

    private final Consumer<String> warnings;
    private final Set<String> warned = new HashSet<>();
    private final SequencedMap<Long, String> paths = new LinkedHashMap<>(16, 0.75f, true);
    private final Map<Long, Name> named = new ConcurrentHashMap<>();
    private Inventory inventory = Inventory.EMPTY;
    private boolean isStale = true;

    /** The kernel's paths start at its root. A node that is itself a container, as kind's are, has only a subtree mounted. */
    private String aboveMount = "";

    public Workloads(Consumer<String> warnings) {
        this.warnings = warnings;
    }

    /** What the runtimes have. They are asked again only after a new cgroup or {@link #expire}. */
    public synchronized Inventory inventory() {
        if (isStale) {
            isStale = false;
            inventory = Inventory.take();
        }
        return inventory;
    }

    /** Says that the runtimes may have more by now. */
    public synchronized void expire() {
        isStale = true;
    }

    /** Notes a cgroup's path, which is relative to the root of the hierarchy. */
    public synchronized void add(long id, String path) {
        isStale |= paths.put(id, path) == null;
        if (paths.size() > MOST_CGROUPS) {
            named.remove(paths.pollFirstEntry().getKey());
        }
    }

    /** Notes a cgroup that has just been made, by its path in the kernel. */
    public synchronized void made(long id, String kernelPath) {
        aboveMount = Cgroups.aboveMount(id, kernelPath).orElse(aboveMount);
        if (kernelPath.startsWith(aboveMount + "/")) {
            add(id, kernelPath.substring(aboveMount.length()));
        }
    }

    /** A cgroup's path as the kernel has it. */
    public synchronized String inKernel(String path) {
        return aboveMount + path;
    }

    /** Empty if the cgroup has gone unseen, or is not mounted here. */
    public synchronized Optional<String> pathOf(long id) {
        if (!paths.containsKey(id)) {
            Cgroups.all().forEach(cgroup -> add(cgroup.id(), cgroup.path()));
            add(id, paths.getOrDefault(id, ""));
        }
        return Optional.ofNullable(paths.get(id)).filter(path -> !path.isEmpty());
    }

    /** What a cgroup belongs to. Ask ahead of its events, since a container can be removed before those are decoded. */
    public Workload of(long id) {
        Name known = named.get(id);
        return known != null && known.holds() ? known.workload : lookUp(id, known == null ? 0 : known.retryNanos);
    }

    private synchronized Workload lookUp(long id, long waitedNanos) {
        isStale |= waitedNanos != 0;
        Optional<Located> found = pathOf(id).map(this::locate);
        Workload workload = found.map(Located::workload).orElse(Workload.NONE);
        boolean isUnlisted = workload.container().isPresent() && !found.orElseThrow().isSettled;
        named.put(
                id,
                new Name(workload, System.nanoTime(), isUnlisted ? Math.max(FIRST_RETRY_NANOS, 2 * waitedNanos) : 0));
        return workload;
    }

    /** Whether a cgroup is a container's or a pod's, or is below one. */
    public boolean holdsContainer(String path) {
        Workload workload = locate(path).workload();
        return workload.container().isPresent() || workload.pod().isPresent();
    }

    public synchronized Located locate(String path) {
        boolean mayBeContainer = CgroupNames.mayBeContainer(path);
        // A container that is listed stays what it is, so the runtimes are asked only about others.
        Inventory known =
                !mayBeContainer ? Inventory.EMPTY : inventory.containerAt(path).isPresent() ? inventory : inventory();
        Optional<Inventory.ListedContainer> container = known.containerAt(path);
        Optional<Inventory.ListedPod> pod = container
                .flatMap(Inventory.ListedContainer::pod)
                .flatMap(own -> known.pods().stream()
                        .filter(listed -> listed.pod().equals(own))
                        .findFirst())
                .or(() -> known.podAt(path));
        Optional<Workload.Container> unlisted = container.isPresent() ? Optional.empty() : unlisted(path, known);
        Workload workload = new Workload(
                CgroupNames.units(path).stream()
                        .filter(unit -> !unit.endsWith(".slice"))
                        .reduce((_, inner) -> inner),
                container.map(Inventory.ListedContainer::container).or(() -> unlisted),
                pod.map(Inventory.ListedPod::pod));
        return new Located(
                workload,
                pod.map(Inventory.ListedPod::labels).orElse(Map.of()),
                !mayBeContainer || container.isPresent() || (pod.isPresent() && unlisted.isEmpty()));
    }

    /** A container that no runtime has listed goes by the start of its id. */
    private Optional<Workload.Container> unlisted(String path, Inventory known) {
        Optional<String> id = CgroupNames.lineage(path).stream()
                .flatMap(ancestor -> CgroupNames.containerId(ancestor).stream())
                .findFirst()
                .filter(found ->
                        known.pods().stream().noneMatch(pod -> pod.sandboxId().equals(found)));
        if (id.isPresent()) {
            known.failures().stream()
                    .filter(warned::add)
                    .forEach(failure -> warnings.accept(failure + "; its containers have no names until it answers"));
        }
        return id.map(
                whole -> new Workload.Container(Workload.Container.shortened(whole), whole, Optional.empty(), ""));
    }
}
