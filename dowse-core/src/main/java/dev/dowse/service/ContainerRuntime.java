package dev.dowse.service;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** A program that runs containers, and knows their names. */
interface ContainerRuntime {
    /** What it has now, running or not. */
    Inventory list() throws IOException;

    /** The runtimes of this machine. Kubernetes's comes first, since it has the best names for what others list too. */
    static Stream<ContainerRuntime> installed() {
        return Stream.of(
                        socket(
                                        "CONTAINER_RUNTIME_ENDPOINT",
                                        "/run/k3s/containerd/containerd.sock",
                                        "/run/k0s/containerd.sock",
                                        "/var/snap/microk8s/common/run/containerd.sock",
                                        "/run/crio/crio.sock",
                                        "/run/cri-dockerd.sock",
                                        Containerd.USUAL_SOCKET)
                                .map(Cri::new),
                        socket("DOCKER_HOST", "/run/docker.sock").map(Docker::new),
                        socket("CONTAINERD_ADDRESS", Containerd.USUAL_SOCKET).map(Containerd::new),
                        Podman.storages())
                .flatMap(some -> some);
    }

    /** The socket that a variable names, or else those of the usual ones that exist. One on another host is left out. */
    private static Stream<Path> socket(String variable, String... usual) {
        return Optional.ofNullable(System.getenv(variable))
                .map(address -> address.replaceFirst("^unix://", ""))
                .filter(path -> path.startsWith("/"))
                .map(path -> Stream.of(Path.of(path)))
                .orElseGet(() -> Stream.of(usual)
                        .map(Path::of)
                        .filter(path -> path.toFile().exists()));
    }
}
