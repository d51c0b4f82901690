package dev.dowse.event;

import java.util.List;
import java.util.Optional;

/** The systemd unit, the container and the Kubernetes pod that a thread runs in, as far as it has them. */
public record Workload(Optional<String> unit, Optional<Container> container, Optional<Pod> pod) {
    /** Where a thread runs that is in no unit and no container. */
    public static final Workload NONE = new Workload(Optional.empty(), Optional.empty(), Optional.empty());

    /** The names of the parts, in a context and among the values that divide a summary. */
    public static final List<String> PARTS = List.of("unit", "container", "pod");

    /**
     * A container.
     *
     * @param name in a pod, the name that the pod's specification gives it
     * @param runtime {@code docker}, {@code podman}, {@code containerd} or {@code cri-o}
     */
    public record Container(String name, String id, Optional<String> image, String runtime) {
        private static final int SHORT_ID = 12;

        /** The start of an id, as the runtimes list it. */
        public static String shortened(String id) {
            return id.substring(0, Math.min(SHORT_ID, id.length()));
        }
    }

    /** A pod. One that is made again under the same name has a new {@code uid}. */
    public record Pod(String namespace, String name, String uid) {
        /** The pod as a target names it: {@code NAMESPACE/NAME}. */
        @Override
        public String toString() {
            return namespace + "/" + name;
        }
    }

    /** The text of one of the {@link #PARTS}. */
    public Optional<String> part(String name) {
        return switch (name) {
            case "unit" -> unit;
            case "container" -> container.map(Container::name);
            case "pod" -> pod.map(Pod::toString);
            default -> throw new IllegalArgumentException("a workload has no " + name + "; give one of " + PARTS);
        };
    }

    /** One of the {@link #PARTS} as events and summaries show it, which is an empty text where there is none. */
    public Value valueOf(String name) {
        return new Value.Text(part(name).orElse(""));
    }

    /** What people call the service: the name of its container, or else of its unit without {@code .service}. */
    public Optional<String> service() {
        return container
                .map(Container::name)
                .or(() -> unit.filter(name -> name.endsWith(".service"))
                        .map(name -> name.substring(0, name.lastIndexOf('.'))));
    }
}
