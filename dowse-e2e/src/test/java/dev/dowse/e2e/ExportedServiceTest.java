package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.dowse.e2e.support.Container;
import dev.dowse.e2e.support.Containerd;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Image;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.OtlpReceiver;
import dev.dowse.e2e.support.Pod;
import dev.dowse.e2e.support.Prometheus;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What is exported says which container and which pod it is of. */
class ExportedServiceTest extends EndToEnd {
    private static final String POD = "k8s_namespace_name=\"shop\",k8s_pod_name=\"web-1\"";

    private static void await(Job tracer, double expected, String name, String container) {
        String target = Prometheus.targetOf(tracer);
        String labels = "service_name=\"%1$s\",container_name=\"%1$s\",%2$s".formatted(container, POD);
        tracer.until(name + " of " + container, () -> Prometheus.scrape(target).sum(name, labels) == expected);
    }

    @Test
    void everySignalNamesItsContainerAndCountersOutlastARestart() throws Exception {
        try (Containerd node = new Containerd(this);
                OtlpReceiver receiver = new OtlpReceiver()) {
            Image image = Image.of(this, "service", fixture("service"));
            Pod pod = node.pod("shop", "web-1", Map.of());
            Container app = pod.run("app", image).ready(1);
            Container sidecar = pod.run("sidecar", image).ready(1);
            List<String> target = List.of("--pod", "shop/web-1", "--prometheus", ":0");
            Job counter = dowse(target, "-e", "lseek", "--errno", "EBADF").tracing();
            Job summary = dowse(target, "-e", "lseek", "-s", "--by", "whence").tracing();
            Job spans = dowse(target, "-e", "call:/service:handle", "--otlp", receiver.url())
                    .tracing();
            Job profiler = profile(target, "--otlp", receiver.url()).tracing();
            Job script = start(
                            DOWSE,
                            "script",
                            "-p",
                            app.pid(),
                            "--prometheus",
                            ":0",
                            "-e",
                            "t:syscalls:sys_enter_lseek { @seeks = count(); }")
                    .tracing();
            app.type("f").ready(2);
            sidecar.type("ff").ready(3);

            await(script, 100, "dowse_script_seeks_total", "app");
            await(summary, 200, "dowse_syscalls_total", "sidecar");
            await(spans, 200, "dowse_probe_hits_total", "sidecar");
            spans.signal("INT").succeeds();
            profiler.signal("INT").succeeds();
            pod.restart(app).ready(1).type("f").ready(2);
            await(counter, 200, "dowse_syscalls_total", "app");
            await(counter, 200, "dowse_syscalls_total", "sidecar");

            Map<String, String> resource = receiver.spans().stream()
                    .map(OtlpReceiver.Received::resource)
                    .filter(each -> each.get("service.name").equals("app"))
                    .findFirst()
                    .orElseThrow();
            assertThat(resource)
                    .contains(
                            entry("container.id", app.id()),
                            entry("k8s.container.name", "app"),
                            entry("k8s.namespace.name", "shop"),
                            entry("k8s.pod.name", "web-1"),
                            entry("k8s.pod.uid", pod.uid()));
            assertThat(receiver.spans().stream()
                            .map(span -> span.resource().get("service.instance.id"))
                            .distinct())
                    .hasSize(2);
            assertThat(receiver.profiles())
                    .map(request -> OtlpReceiver.mapOf(
                                    request.getResourceProfiles(0).getResource().getAttributesList())
                            .get("container.id"))
                    .contains(app.id(), sidecar.id());
        }
    }
}
