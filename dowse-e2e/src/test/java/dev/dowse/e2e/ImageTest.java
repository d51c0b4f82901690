package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Container;
import dev.dowse.e2e.support.Containerd;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Engine;
import dev.dowse.e2e.support.Image;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Manual;
import dev.dowse.e2e.support.Pod;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The image that scripts/package makes, under real runtimes. */
@Tag(Runner.PACKAGED)
class ImageTest extends EndToEnd {
    private static final List<String> AS_ANOTHER_USER =
            List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");

    /** The two ways to run it that the manual gives. */
    private static List<String> options(boolean isPrivileged) {
        if (isPrivileged) {
            return List.of(Manual.find("docs/install.md", "podman run (.*) localhost/dowse")
                    .getFirst()
                    .split(" ", -1));
        }
        String capabilities =
                String.join(",", Manual.find("packaging/chart/templates/daemonset.yaml", "- ([A-Z_]+) #"));
        return List.of(
                "--pid=host",
                "--read-only",
                "--security-opt=seccomp=unconfined",
                "--cap-drop=all",
                "--cap-add=" + capabilities);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void underPodmanItTracesAnotherUsersProcessOnTheHost(boolean isPrivileged) throws Exception {
        Job target = start(AS_ANOTHER_USER, fixture("service")).ready(1);
        try (Engine podman = Engine.podman(this)) {
            List<Object> trace = List.of("trace", "--format", "json", "--stack", "-p", target.pid());
            Job tracer = podman.attached(
                            options(isPrivileged), Image.ofDowse(), trace, "-e", "call:service:handle", "-e", "lseek")
                    .tracing();
            target.type('f').type('q').succeeds();
            Trace seen = tracer.succeeds().trace().whole();
            assertThat(seen.all("syscall")).hasSize(100);
            assertThat(Stack.of(seen.all("call")))
                    .hasSize(100)
                    .map(Stack::outline)
                    .containsOnly("handle main _start");
        }
    }

    /** On a node that has only version 2 of cgroups, every pod that is not privileged has such a namespace. */
    @Test
    void inACgroupNamespaceOfItsOwnItFollowsAPod() throws Exception {
        try (Containerd node = new Containerd(this);
                Engine podman = Engine.podman(this)) {
            Pod pod = node.pod("shop", "web-1", Map.of());
            Container app = pod.run("app", Image.of(this, "service", fixture("service")))
                    .ready(1);
            List<Object> options = List.of(
                    options(false),
                    "--cgroupns=private",
                    "--volume=/sys/fs/cgroup:/sys/fs/cgroup:ro",
                    "--volume=" + environment.get("CONTAINERD_ADDRESS") + ":/run/containerd/containerd.sock");
            List<String> trace = List.of("trace", "--format=json", "--pod=shop/web-1", "-e", "call:service:handle");
            Job tracer = podman.attached(options, Image.ofDowse(), trace).tracing();
            app.type("f").ready(2);
            pod.restart(app).ready(1).type("f").ready(2);
            assertThat(tracer.signal("INT").succeeds().trace().whole().all("call"))
                    .hasSize(200);
        }
    }

    @Test
    void underDockerItUsesItsCacheAndHasWhatItNeeds() throws Exception {
        try (Engine docker = Engine.docker(this)) {
            // With this option, the JVM refuses to start if it cannot use the cache.
            List<String> options =
                    List.of("--cap-add=SYS_ADMIN", "--pid=host", "--env=DOWSE_JVM_OPTION=-XX:AOTMode=on");
            assertThat(docker.attached(options, Image.ofDowse(), "doctor")
                            .succeeds()
                            .out())
                    .contains("dowse can trace here", "whole stacks in /bin/sh");
            Job named = docker.attached(List.of(), Image.ofDowse(), "report", "földer");
            assertThat(named.ended().err()).contains("földer");
        }
    }

    @Test
    void underContainerdItHasItsLicencesAndTheCertificateAuthorities() throws Exception {
        Image image = Image.ofDowse();
        assertThat(Files.size(image.archive())).isLessThan(60_000_000);
        try (Containerd containerd = new Containerd(this)) {
            int pid = containerd
                    .run("shell", image, "/bin/sh", "-c", "dowse --version && echo ready && read _")
                    .ready(1)
                    .pid();
            Path home = Path.of("/proc/" + pid + "/root/opt/dowse");
            assertThat(home.resolve("share/doc/dowse/licences").toFile().list())
                    .contains("libc6.txt", "libstdc++6.txt", "dash.txt", "libbpf1.txt", "LGPL-2.1");
            KeyStore trusted = KeyStore.getInstance(
                    home.resolve("runtime/lib/security/cacerts").toFile(), (char[]) null);
            assertThat(trusted.size()).isGreaterThan(50);
        }
    }
}
