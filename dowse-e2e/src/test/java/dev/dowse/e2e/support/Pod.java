package dev.dowse.e2e.support;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A pod in a {@link Containerd}, made with the calls, labels and cgroups that a kubelet would use. */
public final class Pod implements Containers {
    private record Definition(Image image, List<String> command, int attempt) {}

    private final String uid = UUID.randomUUID().toString();
    private final Containerd runtime;
    private final Path logs;
    private final String config;
    private final String id;
    private final Map<String, Definition> containers = new HashMap<>();

    Pod(Containerd runtime, String namespace, String name, Map<String, String> labels) {
        this.runtime = runtime;
        Enclosure enclosure = runtime.enclosure;
        logs = enclosure.folder.resolve("logs/" + uid);
        enclosure.run("mkdir", "-p", logs);
        config = Trace.json(Map.of(
                        "namespace", namespace,
                        "name", name,
                        "uid", uid,
                        "labels", labels,
                        "logs", logs.toString(),
                        "shared", enclosure.shared().toString(),
                        "cgroup", enclosure.cgroup + "/kubepods/besteffort/pod" + uid))
                .toString();
        id = call("run-pod", config);
    }

    public String uid() {
        return uid;
    }

    /** The id of its sandbox. */
    public String id() {
        return id;
    }

    @Override
    public Container run(String name, Image image, Object... command) {
        runtime.load(Containerd.KUBERNETES, image);
        return attempt(name, image, Stream.of(command).map(String::valueOf).toList());
    }

    /** As under a kubelet, the next attempt is a new container, and the one that has ended is kept. */
    @Override
    public Container restart(Container container) {
        call("stop-container", container.id());
        Definition last = containers.get(container.name());
        return attempt(container.name(), last.image, last.command);
    }

    @Override
    public void remove(Container container) {
        call("remove-container", container.id());
    }

    private Container attempt(String name, Image image, List<String> command) {
        int attempt = containers.containsKey(name) ? containers.get(name).attempt + 1 : 0;
        containers.put(name, new Definition(image, command, attempt));
        String log = name + "-" + attempt + ".log";
        Map<String, Object> container =
                Map.of("name", name, "attempt", attempt, "image", image.name(), "command", command, "log", log);
        String made = call("run-container", config, id, Trace.json(container));
        int pid = runtime.pidOf(Containerd.KUBERNETES, made).orElse(0);
        return new Container(name, made, pid, () -> printed(logs.resolve(log)));
    }

    /** A line of a CRI log is a time, a stream, a flag and the text. */
    private static String printed(Path log) {
        return Job.read(log)
                .lines()
                .map(line -> line.split(" ", 4))
                .filter(fields -> fields.length == 4 && fields[1].equals("stdout"))
                .map(fields -> fields[3] + "\n")
                .collect(Collectors.joining());
    }

    private String call(Object... arguments) {
        return runtime.enclosure.run(
                Servers.PYTHON, EndToEnd.fixture("python/cri.py"), runtime.socket, List.of(arguments));
    }

    /** Deletes the pod with its containers. Its cgroup goes with its runtime. */
    @Override
    public void close() {
        call("remove-pod", id);
    }
}
