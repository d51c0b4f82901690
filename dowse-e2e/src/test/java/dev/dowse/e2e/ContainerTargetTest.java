package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Container;
import dev.dowse.e2e.support.Containerd;
import dev.dowse.e2e.support.Containers;
import dev.dowse.e2e.support.Engine;
import dev.dowse.e2e.support.Image;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Pod;
import dev.dowse.e2e.support.Profile;
import dev.dowse.e2e.support.Sessions;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import dev.dowse.linux.proc.Cgroups;
import dev.dowse.linux.proc.Task;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Containers and pods as targets, under real runtimes. Every probed file is an image's own copy. */
class ContainerTargetTest extends Sessions {
    private static final String HANDLE = "call:service:handle";
    private static final String PROBED = "the target has a new /service, which now has its probes";

    private Containers runtime(String kind) throws IOException {
        return switch (kind) {
            case "podman" -> Engine.podman(this);
            case "docker" -> Engine.docker(this);
            default -> new Containerd(this);
        };
    }

    private Image original() throws IOException {
        return Image.of(this, "service", fixture("service"));
    }

    /** The same program from another compiler, so that its functions are elsewhere. */
    private Image upgrade() throws IOException {
        start(
                        "clang",
                        "-g",
                        "-O1",
                        System.getProperty("checkout") + "/dowse-e2e/src/test/c/service.c",
                        "-o",
                        "upgraded")
                .succeeds();
        return Image.of(
                this, "upgrade", Map.of("/service", folder.resolve("upgraded").toString()));
    }

    private static Container work(Container container) throws IOException {
        return container.ready(1).type("f").ready(2);
    }

    private static void await(Job tracer, String message, int times) {
        tracer.until(
                message,
                () -> tracer.err()
                                .lines()
                                .filter(line -> line.contains(message))
                                .count()
                        >= times);
    }

    @ParameterizedTest
    @ValueSource(strings = {"podman", "docker", "containerd"})
    void aContainerIsFollowedAcrossARestartAndAnUpgrade(String kind) throws Exception {
        try (Containers runtime = runtime(kind)) {
            Image image = original();
            Container first = runtime.run("web", image).ready(1);
            Container other = runtime.run("webby", image).ready(1);
            Job tracer =
                    attach("--container", "web", "--stack", "--context", "container", "-e", HANDLE + ",call:libc:l64a");
            assertThat(tracer.err())
                    .contains("found the container web (" + kind + " ")
                    .contains("): 1 process");
            work(first);
            work(other);
            Container restarted = work(runtime.restart(first));
            runtime.remove(restarted);
            assertThat(tracer.out().lines()).noneMatch(line -> line.contains("\"lost\""));
            assertThat(tracer.err()).as("runc's own C library is the host's").doesNotContain("has a new");

            Container upgraded = runtime.run("web", upgrade(), "/service");
            await(tracer, PROBED, 1);
            runtime.remove(work(upgraded));

            Trace trace = stopped(tracer);
            assertThat(trace.countBy("pid", "call"))
                    .isEqualTo(Map.of(first.pid(), 100L, restarted.pid(), 100L, upgraded.pid(), 100L));
            assertThat(trace.all("call"))
                    .allMatch(call -> call.at("/context/container").asText().equals("web"))
                    .allMatch(call ->
                            call.get("ret").asLong() == call.at("/args/n").asLong() + 1);
            assertThat(Stack.of(trace.all("call"))).map(Stack::outline).containsOnly("handle main _start");
            assertThat(trace.all("lost"))
                    .as("the calls before the new file had probes")
                    .anyMatch(gap -> gap.toString().contains("before /service had its probes"));
        }
    }

    @Test
    void aSummaryAndAScriptGoOnInANewImage() throws Exception {
        try (Engine podman = Engine.podman(this)) {
            Container first = podman.run("web", original()).ready(1);
            Job summary = attach(
                    "--container", first.id().substring(0, 12), "-s", "--by", "container", "-e", HANDLE + ",lseek");
            Job script = start(
                            DOWSE,
                            "script",
                            "--container",
                            "web",
                            "-e",
                            "BEGIN { printf(\"ready\\n\"); } uprobe:service:handle { @calls[comm] = count(); @sum = sum(arg0); if (arg0 == 7) { printf(\"%s %s\\n\", func, probe); } }")
                    .ready(1);
            podman.remove(work(first));
            Container upgraded = podman.run("web", upgrade(), "/service");
            await(summary, PROBED, 1);
            await(script, PROBED, 1);
            work(upgraded);
            assertThat(stopped(summary).all("summary"))
                    .map(row -> row.get("name").asText() + " "
                            + row.at("/by/container").asText() + " " + row.get("count"))
                    .contains("handle web 200")
                    .anyMatch(row -> row.matches("lseek web 2\\d\\d"));
            assertThat(script.signal("INT").succeeds().out())
                    .contains("@calls[service]: 200", "@sum: 9900")
                    .containsPattern("(?s)(handle uprobe:/service:handle\n.*){2}");
        }
    }

    @Test
    void aSessionsOverlappingEventsReportACallOnceInANewImageToo() throws Exception {
        try (Engine podman = Engine.podman(this)) {
            Container first = podman.run("web", original()).ready(1);
            Files.writeString(folder.resolve("s.session"), """
                    session s
                    output out
                    container web
                    started
                    channel c
                        event %1$s if n < 60
                        event %1$s if n >= 20 && n < 80
                    """.formatted(HANDLE));
            session("load", "s.session");
            podman.remove(work(first));
            Container upgraded = podman.run("web", upgrade(), "/service").ready(1);
            // Each event's probes leave a gap for the time before they were placed.
            start("sleep", "1000").until("both have their probes", () -> gapsOfSession() >= 2);
            session("enable-event", "-c", "c", "-e", HANDLE + " if n >= 40");
            work(upgraded);
            session("destroy");
            assertThat(report("out").countBy("pid", "call")).isEqualTo(Map.of(first.pid(), 80L, upgraded.pid(), 100L));
        }
    }

    private long gapsOfSession() {
        try {
            session("rotate");
            return report("out").all("lost").stream()
                    .filter(gap -> gap.toString().contains("before /service had its probes"))
                    .count();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    /** A copy of the fixture stands for runc, so that a failure puts no breakpoint in one of the machine's files. */
    @Test
    void theHostsFilesGetNoProbesFromAProcessInAContainersCgroup() throws Exception {
        try (Engine podman = Engine.podman(this)) {
            Container first = podman.run("web", original()).ready(1);
            Path cgroup = Cgroups.of(Set.of(new Task(first.pid()))).getFirst().folder();
            Job tracer = attach("--cgroup", cgroup.getParent(), "-e", HANDLE);
            Path copy = Files.copy(
                    Path.of(SERVICE),
                    Files.createDirectory(folder.resolve("host")).resolve("service"));
            Job runtime = start("sh", "-c", "echo $$ >$0/cgroup.procs; exec $1", cgroup, copy)
                    .ready(1);
            // Processes are looked at in the order in which they start.
            Container upgraded = podman.run("later", upgrade(), "/service");
            await(tracer, PROBED, 1);
            press(runtime, "f");
            work(first);
            work(upgraded);
            assertThat(stopped(tracer).countBy("pid", "call"))
                    .isEqualTo(Map.of(first.pid(), 100L, upgraded.pid(), 100L));
            runtime.type('q').succeeds();
        }
    }

    @Test
    void aCallThatNeverEndsIsItsContainers() throws Exception {
        try (Engine podman = Engine.podman(this)) {
            Container hung = podman.run("web", original()).ready(1);
            Job tracer = attach("--container", "web", "--context", "container,uid", "-e", "call:libc:read");
            hung.type(" ").ready(2);
            tracer.until("the call is announced", () -> tracer.out().contains("\"pending\""));
            Trace trace = stopped(tracer);
            assertThat(List.of(
                            trace.all("pending").getFirst(), trace.all("call").getLast()))
                    .map(call -> call.at("/context/container").asText())
                    .containsExactly("web", "web");
            assertThat(trace.all("call").getLast().has("unfinished")).isTrue();
        }
    }

    @Test
    void aStoppedContainerIsWaitedForAndItsFramesOutlastIt() throws Exception {
        try (Engine podman = Engine.podman(this)) {
            start(
                            "sh",
                            "-ec",
                            "objcopy --only-keep-debug $0 service.debug; objcopy -S --add-gnu-debuglink=service.debug $0 service",
                            fixture("service"))
                    .succeeds();
            Image stripped = Image.of(
                    this,
                    "service",
                    Map.of("/service", folder + "/service", "/usr/lib/debug/service.debug", folder + "/service.debug"));
            Container first = podman.run("job", stripped).ready(1);
            podman.command("stop", "--time=0", "job").succeeds();
            Job tracer = attach("--container", "job", "--stack", "-e", HANDLE);
            assertThat(tracer.err()).contains("no process yet");
            Container again = podman.restart(first);
            await(tracer, PROBED, 1);
            again.ready(1);
            // The stacks are decoded only once the container has gone, and only its debug file has their names.
            tracer.signal("STOP");
            podman.remove(again.type("f").ready(2));
            Trace trace = stopped(tracer.signal("CONT"));
            assertThat(Stack.of(trace.all("call")))
                    .hasSize(100)
                    .map(Stack::outline)
                    .containsOnly("handle main _start");
        }
    }

    @Test
    void aContainerThatLivesForAMomentHasItsFrames() throws Exception {
        try (Engine podman = Engine.podman(this)) {
            Image brief = Image.of(this, "loop", fixture("loop"));
            podman.attached(List.of("--name", "brief"), brief, "/loop", 3).succeeds();
            Job tracer = attach("--container", "brief", "--comm", "loop", "--stack", "-e", "getppid");
            Job probing = attach("--container", "brief", "-e", "call:loop:main");
            for (int i = 0; i < 5; i++) {
                podman.command("start", "--attach", "brief").succeeds();
            }
            Trace probed = stopped(probing);
            assertThat(probed.all("call").size() + probed.all("lost").size())
                    .as("each run is seen, or is a gap")
                    .isGreaterThanOrEqualTo(5);
            Trace trace = stopped(tracer);
            assertThat(Stack.of(trace.all("syscall")))
                    .hasSizeGreaterThanOrEqualTo(12)
                    .allMatch(stack -> stack.functions().contains("main"));
        }
    }

    @Test
    void aPodIsFollowedByItsNameAndDividesSummariesAndProfiles() throws Exception {
        try (Containerd node = new Containerd(this)) {
            Image image = original();
            Pod web = node.pod("shop", "web", Map.of());
            Container app = web.run("app", image).ready(1);
            Container sidecar = web.run("sidecar", image).ready(1);
            Container namesake =
                    node.pod("test", "web", Map.of()).run("app", image).ready(1);
            assertThat(dowse("--pod", "web").ended().err())
                    .isEqualTo("dowse: 'web' could be 2 pods; give one of shop/web, test/web\n");
            assertThat(dowse("--pod", "shop/wbe").ended().err())
                    .isEqualTo("dowse: there is no pod 'shop/wbe'; did you mean 'shop/web'?\n");
            assertThat(dowse("--container", "app").ended().err())
                    .matches(
                            "dowse: 'app' could be 2 containers; give one of shop/web/app \\(containerd \\w+\\), test/web/app .*\n");
            assertThat(start(
                                    DOWSE,
                                    "profile",
                                    "--pod",
                                    "shop/web",
                                    "--by",
                                    "container",
                                    "--time",
                                    "0.2s",
                                    "--format",
                                    "folded")
                            .succeeds()
                            .out()
                            .lines())
                    .map(line -> line.substring(0, line.indexOf(';')))
                    .contains("app", "sidecar");
            assertThat(Profile.of(profile("--container", "test/web/app", "--time", "0.2s")
                                    .succeeds()
                                    .out())
                            .threads())
                    .map(thread -> thread.get("pid").asInt())
                    .containsExactly(namesake.pid());

            Job tracer = attach("--pod", "shop/web", "-s", "--by", "pod,container", "-e", HANDLE);
            for (Container each : List.of(app, sidecar, namesake)) {
                work(each);
            }
            work(web.restart(app));
            web.close();
            Pod again = node.pod("shop", "web", Map.of());
            await(tracer, "now also tracing the pod shop/web", 1);
            work(again.run("app", image));
            assertThat(stopped(tracer).whole().all("summary"))
                    .map(row -> row.get("by") + " " + row.get("count"))
                    .containsExactlyInAnyOrder(
                            "{\"pod\":\"shop/web\",\"container\":\"app\"} 300",
                            "{\"pod\":\"shop/web\",\"container\":\"sidecar\"} 100");
        }
    }

    @Test
    void aSessionTakesThePodsWithItsLabelsAndReadsTheirTls() throws Exception {
        try (Containerd node = new Containerd(this)) {
            Files.writeString(folder.resolve("node.session"), """
                    format 2
                    session node
                    output out
                    pods
                    namespace shop
                    label tier in (front, back)
                    started
                    channel requests
                        context pod
                        event http
                    """);
            Job session = start(DOWSE, "session", "load", "--foreground", "node.session");
            await(session, "created session node", 1);
            Image image = Image.of(
                    this,
                    "nginx",
                    Map.of(
                            "/nginx",
                            start("sh", "-c", "command -v nginx")
                                    .succeeds()
                                    .out()
                                    .strip(),
                            "/etc/passwd",
                            "/etc/passwd",
                            "/etc/group",
                            "/etc/group"));
            start("sh", "-c", "cp \"$0.crt\" \"$0.key\" shared/", fixture("shop"))
                    .succeeds();
            int wanted = secureSite(node.pod("shop", "web", Map.of("tier", "front")), image);
            int unlabelled = secureSite(node.pod("shop", "batch", Map.of("tier", "none")), image);
            int elsewhere = secureSite(node.pod("test", "web", Map.of("tier", "front")), image);
            session.until("a request is read", () -> {
                try {
                    for (int port : List.of(unlabelled, elsewhere, wanted)) {
                        get(List.of(), "https://127.0.0.1:" + port + "/");
                    }
                    start(DOWSE, "session", "rotate").succeeds();
                    return !requestsByPod().isEmpty();
                } catch (IOException e) {
                    throw new AssertionError(e);
                }
            });
            session.signal("TERM").succeeds();
            assertThat(requestsByPod()).containsOnlyKeys("shop/web");
        }
    }

    private Map<String, List<JsonNode>> requestsByPod() throws IOException {
        return start(DOWSE, "report", "out", "--format", "json").succeeds().trace().all("request").stream()
                .collect(Collectors.groupingBy(
                        request -> request.at("/context/pod").asText()));
    }

    /** Starts an nginx that answers everything over TLS, and gives its port. */
    private int secureSite(Pod pod, Image image) throws IOException {
        int port = freePort();
        String shared = folder.resolve("shared").toString();
        Files.writeString(folder.resolve("shared/" + port + ".conf"), """
                daemon off; master_process off; pid %1$s/%2$d.pid; user root;
                events {}
                http {
                  access_log off;
                  client_body_temp_path /tmp; proxy_temp_path /tmp; fastcgi_temp_path /tmp; uwsgi_temp_path /tmp; scgi_temp_path /tmp;
                  server { listen 127.0.0.1:%2$d ssl; ssl_certificate %1$s/shop.crt; ssl_certificate_key %1$s/shop.key; return 200; }
                }
                """.formatted(shared, port));
        pod.run("nginx", image, "/nginx", "-e", "/dev/stderr", "-c", shared + "/" + port + ".conf");
        start("sh", "-c", "until [ -e \"$0\" ]; do sleep 0.02; done", shared + "/" + port + ".pid")
                .succeeds();
        return port;
    }
}
