package dev.dowse.service;

import dev.dowse.event.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.hc.core5.http.message.BasicHeader;

/** containerd's own interface, for the containers of {@code ctr} and nerdctl. The numbers are its fields'. */
record Containerd(Path socket) implements ContainerRuntime {
    static final String USUAL_SOCKET = "/run/containerd/containerd.sock";

    /** Kubernetes and Docker keep their containers' names themselves. */
    private static final Set<String> OF_OTHERS = Set.of("k8s.io", "moby");

    @Override
    public Inventory list() throws IOException {
        List<Inventory.ListedContainer> containers = new ArrayList<>();
        for (RawMessage namespace : Grpc.call(socket, "/containerd.services.namespaces.v1.Namespaces/List")
                .all(1)) {
            if (!OF_OTHERS.contains(namespace.text(1))) {
                for (RawMessage each : Grpc.call(
                                socket,
                                "/containerd.services.containers.v1.Containers/List",
                                new BasicHeader("containerd-namespace", namespace.text(1)))
                        .all(1)) {
                    containers.add(container(each));
                }
            }
        }
        return Inventory.of(containers);
    }

    private static Inventory.ListedContainer container(RawMessage listed) throws IOException {
        String id = listed.text(1);
        Workload.Container container = new Workload.Container(
                listed.map(2).getOrDefault("nerdctl/name", id),
                id,
                Optional.of(listed.text(3)).filter(image -> !image.isEmpty()),
                "containerd");
        // An id here can be any word, so the cgroup is the one that the OCI specification of the container names.
        String named = Json.parse(listed.one(5).text(2))
                .get("linux")
                .get("cgroupsPath")
                .text()
                .orElse(id);
        String[] sliceAndScope = named.split(":", 2);
        String ending = sliceAndScope.length == 2
                ? "/" + sliceAndScope[1].replace(':', '-') + ".scope"
                : named.startsWith("/") ? named : "/" + named;
        return new Inventory.ListedContainer(container, Optional.empty(), path -> path.endsWith(ending));
    }

    @Override
    public String toString() {
        return "containerd at " + socket;
    }
}
