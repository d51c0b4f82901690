package dev.dowse.service;

import dev.dowse.event.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The interface by which a kubelet runs pods, which containerd and CRI-O both serve. The numbers are its fields'. */
record Cri(Path socket) implements ContainerRuntime {
    private static final String SERVICE = "/runtime.v1.RuntimeService/";

    @Override
    public Inventory list() throws IOException {
        // The containers are listed first, so that each one's pod is listed too.
        List<RawMessage> listed = Grpc.call(socket, SERVICE + "ListContainers").all(1);
        Map<String, Inventory.ListedPod> pods = new HashMap<>();
        for (RawMessage sandbox : Grpc.call(socket, SERVICE + "ListPodSandbox").all(1)) {
            RawMessage metadata = sandbox.one(2);
            Workload.Pod pod = new Workload.Pod(metadata.text(3), metadata.text(1), metadata.text(2));
            pods.put(sandbox.text(1), new Inventory.ListedPod(pod, sandbox.map(5), sandbox.text(1)));
        }
        String runtime = Grpc.call(socket, SERVICE + "Version").text(2);
        List<Inventory.ListedContainer> containers = new ArrayList<>();
        for (RawMessage each : listed) {
            containers.add(new Inventory.ListedContainer(
                    new Workload.Container(each.one(3).text(1), each.text(1), image(each.one(4)), runtime),
                    Optional.ofNullable(pods.get(each.text(2))).map(Inventory.ListedPod::pod)));
        }
        return new Inventory(containers, List.copyOf(pods.values()), List.of());
    }

    /** A kubelet asks for an image by its digest, and newer ones also give the name that the user has written. */
    private static Optional<String> image(RawMessage spec) {
        return Stream.of(spec.text(18), spec.text(1))
                .filter(name -> !name.isEmpty() && !name.startsWith("sha256:"))
                .findFirst();
    }

    @Override
    public String toString() {
        return "the CRI runtime at " + socket;
    }
}
