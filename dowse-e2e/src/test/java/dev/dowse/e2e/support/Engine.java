package dev.dowse.e2e.support;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A private Podman or Docker, which take the same commands. Starting one tells the test's environment where it is. */
public final class Engine implements Containers {
    private final Enclosure enclosure;
    private final List<Object> client;
    private final List<Object> runOptions;
    private final Set<Image> loaded = new HashSet<>();

    private Engine(Enclosure enclosure, List<Object> client, String cgroupParent) {
        this.enclosure = enclosure;
        this.client = client;
        Path shared = enclosure.shared();
        runOptions = List.of(
                "--network=host",
                "--cgroup-parent",
                enclosure.cgroup + cgroupParent,
                "--volume",
                shared + ":" + shared);
    }

    public static Engine podman(EndToEnd test) throws IOException {
        Enclosure enclosure = new Enclosure(test, "podman");
        Path storage = enclosure.write("storage.conf", """
                [storage]
                driver = "overlay"
                graphroot = "%1$s/storage"
                runroot = "%1$s/run"
                """.formatted(enclosure.folder));
        // Podman's own limits can be above this process's, which takes CAP_SYS_RESOURCE.
        Path settings = enclosure.write("containers.conf", """
                [containers]
                default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
                log_driver = "k8s-file"
                [engine]
                cgroup_manager = "cgroupfs"
                events_logger = "file"
                runtime = "runc"
                conmon_path = ["%1$s/conmon"]
                [engine.runtimes]
                runc = ["%1$s/runc"]
                [network]
                network_backend = "cni"
                """.formatted(Enclosure.PROGRAMS));
        Path policy = enclosure.write("policy.json", "{\"default\": [{\"type\": \"insecureAcceptAnything\"}]}");
        enclosure.run("install", "-D", policy, "/etc/containers/policy.json");
        test.environment.put("CONTAINERS_STORAGE_CONF", storage.toString());
        return new Engine(enclosure, List.of("env", "CONTAINERS_CONF=" + settings, "podman"), "/libpod_parent");
    }

    public static Engine docker(EndToEnd test) throws IOException {
        Enclosure enclosure = new Enclosure(test, "docker");
        Path settings = enclosure.write("daemon.json", """
                {"hosts": ["unix://%1$s/docker.sock"], "data-root": "%1$s/data", "exec-root": "%1$s/run",
                 "bridge": "none", "iptables": false, "ip-forward": false, "ip-masq": false, "userland-proxy": false,
                 "storage-driver": "overlay2", "exec-opts": ["native.cgroupdriver=cgroupfs"], "cgroup-parent": "%2$s"}
                """.formatted(enclosure.folder, enclosure.cgroup));
        Job daemon = enclosure.start("dockerd", "--config-file", settings);
        test.environment.put("DOCKER_HOST", "unix://" + enclosure.folder + "/docker.sock");
        enclosure.await(daemon, "API listen on");
        return new Engine(enclosure, List.of("docker", "--config", enclosure.folder), "/docker");
    }

    /** Starts a command of the engine's own, such as "ps". */
    public Job command(Object... arguments) {
        return enclosure.start(client, List.of(arguments));
    }

    /** Starts "run" with these options, and stays attached to the container. */
    public Job attached(List<?> options, Image image, Object... command) {
        if (loaded.add(image)) {
            command("load", "--input", image.archive()).succeeds();
        }
        return command("run", "--pull=never", runOptions, options, image.name(), List.of(command));
    }

    @Override
    public Container run(String name, Image image, Object... command) {
        attached(List.of("--detach", "--interactive", "--name", name), image, command)
                .succeeds();
        return running(name, 0);
    }

    @Override
    public Container restart(Container container) {
        int printed = log(container.id()).length();
        command("restart", "--time=0", container.id()).succeeds();
        return running(container.name(), printed);
    }

    @Override
    public void remove(Container container) {
        command("stop", "--time=0", container.id()).succeeds();
        command("rm", container.id()).succeeds();
    }

    private Container running(String name, int printedBefore) {
        String[] facts = enclosure
                .run(client, "container", "inspect", "--format", "{{.Id}} {{.State.Pid}}", name)
                .split(" ", -1);
        return new Container(
                name, facts[0], Integer.parseInt(facts[1]), () -> log(facts[0]).substring(printedBefore));
    }

    private String log(String id) {
        return command("logs", id).succeeds().out();
    }

    @Override
    public void close() throws IOException {
        enclosure.close();
    }
}
