package dev.dowse.e2e.support;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;

/**
 * A private containerd, with plain containers in its namespace "default" and pods in its CRI plugin. Starting one tells
 * the test's environment where it is.
 */
public final class Containerd implements Containers {
    static final String KUBERNETES = "k8s.io";
    private static final String PLAIN = "default";

    final Enclosure enclosure;
    final Path socket;
    private final Image pause;
    private final Set<String> loaded = new HashSet<>();
    private final Map<String, Job> clients = new HashMap<>();

    public Containerd(EndToEnd test) throws IOException {
        pause = Image.ofPause(test);
        enclosure = new Enclosure(test, "containerd");
        socket = enclosure.folder.resolve("containerd.sock");
        // Without CAP_SYS_RESOURCE, no container can have a lower score for the OOM killer than containerd.
        Path settings = enclosure.write("config.toml", """
                version = 2
                root = "%1$s/root"
                state = "%1$s/state"
                disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
                [grpc]
                address = "%1$s/containerd.sock"
                [plugins."io.containerd.grpc.v1.cri"]
                sandbox_image = "%2$s"
                restrict_oom_score_adj = true
                disable_apparmor = true
                cni = {bin_dir = "%1$s/cni", conf_dir = "%1$s/cni"}
                """.formatted(enclosure.folder, pause.name()));
        enclosure.await(enclosure.start("containerd", "--config", settings), "containerd successfully booted");
        test.environment.put("CONTAINERD_ADDRESS", socket.toString());
        test.environment.put("CONTAINER_RUNTIME_ENDPOINT", "unix://" + socket);
    }

    /** Starts a command of ctr in one of containerd's namespaces. */
    public Job ctr(String namespace, Object... arguments) {
        return enclosure.start("ctr", "--address", socket, "--namespace", namespace, List.of(arguments));
    }

    /** Starts a pod's sandbox, with a new uid. */
    public Pod pod(String namespace, String name, Map<String, String> labels) {
        load(KUBERNETES, pause);
        return new Pod(this, namespace, name, labels);
    }

    void load(String namespace, Image image) {
        if (loaded.add(namespace + " " + image.name())) {
            ctr(namespace, "images", "import", image.archive()).succeeds();
        }
    }

    OptionalInt pidOf(String namespace, String id) {
        return ctr(namespace, "tasks", "list")
                .succeeds()
                .out()
                .lines()
                .map(line -> line.split(" +", -1))
                .filter(columns -> columns[0].equals(id) && !columns[2].equals("CREATED"))
                .mapToInt(columns -> Integer.parseInt(columns[1]))
                .findFirst();
    }

    /** A plain container's id is its name. */
    @Override
    public Container run(String name, Image image, Object... command) {
        load(PLAIN, image);
        List<String> options = List.of(
                "--net-host",
                "--cgroup=" + enclosure.cgroup + "/" + PLAIN + "/" + name,
                "--mount=type=bind,src=%1$s,dst=%1$s,options=rbind".formatted(enclosure.shared()));
        return running(name, ctr(PLAIN, "run", options, image.name(), name, List.of(command)));
    }

    @Override
    public Container restart(Container container) {
        kill(container);
        return running(container.name(), ctr(PLAIN, "tasks", "start", container.id()));
    }

    @Override
    public void remove(Container container) {
        kill(container);
        ctr(PLAIN, "containers", "delete", container.id()).succeeds();
    }

    private Container running(String name, Job client) {
        clients.put(name, client.until("running", () -> pidOf(PLAIN, name).isPresent()));
        return new Container(name, name, pidOf(PLAIN, name).orElseThrow(), client::out);
    }

    /** The ctr that is attached to a task deletes it when it has ended, which it may have already. */
    private void kill(Container container) {
        ctr(PLAIN, "tasks", "kill", "--signal=KILL", container.id()).ended();
        clients.remove(container.name()).ended();
    }

    @Override
    public void close() throws IOException {
        enclosure.close();
    }
}
