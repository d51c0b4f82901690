package dev.dowse.e2e.support;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A real Kubernetes in namespaces of its own, as scripts/lib/cluster runs it. */
public final class Cluster implements AutoCloseable {
    public static final String HELM = System.getProperty("kubernetes") + "/helm";

    /** The one node's name and address. */
    public static final String NODE = "node-1";

    public static final String NODE_ADDRESS = "192.0.2.1";

    private final EndToEnd test;
    private final List<String> variables;
    private final Job script;

    private Cluster(EndToEnd test, List<Path> images) throws IOException {
        this.test = test;
        Path folder = Files.createDirectory(test.folder.resolve("cluster"));
        variables = List.of(
                "env",
                "PATH=" + System.getProperty("kubernetes") + ":" + Enclosure.PROGRAMS + ":" + System.getenv("PATH"),
                "HOME=" + folder,
                "KUBECONFIG=" + folder + "/kubeconfig");
        script = test.start(variables, Manual.CHECKOUT.resolve("scripts/lib/cluster"), folder, images);
        try {
            script.ready(1);
        } catch (AssertionError e) {
            close();
            throw e;
        }
    }

    /** Only etcd and the API server, which takes objects and runs nothing. */
    public static Cluster withoutNode(EndToEnd test) throws IOException {
        return new Cluster(test, List.of());
    }

    /** With the controllers, the scheduler, and a kubelet whose containerd has these images. */
    public static Cluster withNode(EndToEnd test, Image... images) throws IOException {
        return new Cluster(
                test,
                Stream.concat(Stream.of(Image.ofPause(test)), Stream.of(images))
                        .map(Image::archive)
                        .toList());
    }

    /** Starts a command, such as helm or curl, on the cluster's network. */
    public Job start(Object... command) {
        long member = script.handle().children().findFirst().orElseThrow().pid();
        try {
            return test.start("nsenter", "--net", "--target", member, variables, List.of(command));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** What a command of kubectl prints, which has to succeed. */
    public String kubectl(Object... arguments) {
        return start("kubectl", List.of(arguments)).succeeds().out();
    }

    public JsonNode get(Object... arguments) {
        return Trace.parse(kubectl("get", "--output=json", List.of(arguments)));
    }

    @Override
    public void close() throws IOException {
        if (script.isAlive()) {
            script.go().ended();
        }
        test.start("rm", "-rf", "--one-file-system", "cluster").succeeds();
    }
}
