package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Cluster;
import dev.dowse.e2e.support.Containerd;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Image;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Manual;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The Helm chart, against a real API server. {@link KubeletTest} runs its pod. */
class ChartTest extends EndToEnd {
    private static final Path CHART = Manual.CHECKOUT.resolve("packaging/chart");
    private static final List<Object> RELEASE = List.of("dowse", CHART, "--set=image.repository=localhost/dowse");
    private static final String EVERY_VALUE = """
            namespaces: [shop, "2024"]
            selector: app in (web, api),!canary
            session: |
              profile-keep 100M
              channel requests
                  event http if duration > 1us
            otlp:
              endpoint: https://$(NODE_IP):4318
              headersSecret: {name: token}
              caSecret: {name: authority, key: tls.crt}
              resourceAttributes: {k8s.cluster.name: "a, b"}
            storage: {hostPath: /var/lib/dowse}
            criSocket: /run/crio/crio.sock
            extraCapabilities: [SYS_ADMIN]
            env: [{name: TZ, value: Europe/Oslo}]
            imagePullSecrets: [{name: registry}]
            podLabels: {team: platform}
            podAnnotations: {note: "1"}
            tolerations: [{operator: Exists}]
            priorityClassName: system-node-critical
            """;

    private static JsonNode upgraded(Cluster cluster, Object... options) {
        cluster.start("helm", "upgrade", "--install", RELEASE, List.of(options)).succeeds();
        return cluster.get("daemonset/dowse").at("/spec/template");
    }

    private static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asText).toList();
    }

    @Test
    void byDefaultItsPodIsNotPrivilegedAndOnlyAChangeReplacesIt() throws Exception {
        try (Cluster cluster = Cluster.withoutNode(this)) {
            JsonNode pod = upgraded(cluster, "--set=selector=app=web");
            JsonNode container = pod.at("/spec/containers/0");
            JsonNode security = container.get("securityContext");
            assertThat("dowse " + container.get("image").asText().replace("localhost/dowse:", ""))
                    .isEqualTo(start(DOWSE, "--version").succeeds().out().strip());
            assertThat(security.has("privileged")).isFalse();
            assertThat(security.get("readOnlyRootFilesystem").asBoolean()).isTrue();
            assertThat(texts(security.at("/capabilities/drop"))).containsExactly("ALL");
            assertThat(texts(security.at("/capabilities/add"))).contains("BPF").doesNotContain("SYS_ADMIN");
            assertThat(pod.get("spec").has("hostNetwork")).isFalse();
            assertThat(pod.at("/spec/automountServiceAccountToken").asText()).isEqualTo("false");
            assertThat(container.get("volumeMounts"))
                    .filteredOn(mount -> !mount.path("readOnly").asBoolean())
                    .map(mount -> mount.get("name").asText())
                    .containsExactly("run", "storage");
            assertThat(upgraded(cluster, "--set=selector=app=web")).isEqualTo(pod);
            assertThat(upgraded(cluster, "--set=selector=app=api")).isNotEqualTo(pod);
        }
    }

    @Test
    void theApiServerTakesEveryValueAndDowseLoadsTheSessionFile() throws Exception {
        Path values = Files.writeString(folder.resolve("values.yaml"), EVERY_VALUE);
        Path file = folder.resolve("agent.session");
        start(Cluster.HELM, "lint", "--strict", RELEASE.subList(1, 3), "--values", values)
                .succeeds();
        try (Cluster cluster = Cluster.withoutNode(this);
                Containerd node = new Containerd(this)) {
            assertThat(upgraded(cluster, "--values", values).toString())
                    .contains("k8s.cluster.name=a%2C%20b", "unix:///node/cri/crio.sock", "SYS_ADMIN", "Europe/Oslo");
            // Helm lets the server drop a field that it does not know.
            Files.writeString(
                    folder.resolve("objects.yaml"),
                    cluster.start("helm", "get", "manifest", "dowse").succeeds().out());
            cluster.kubectl("apply", "--dry-run=server", "--validate=strict", "--filename=objects.yaml");
            Files.writeString(
                    file,
                    cluster.get("configmap/dowse").at("/data/agent.session").asText());

            Image image = Image.of(this, "service", fixture("service"));
            node.pod("shop", "web-1", Map.of("app", "web")).run("app", image).ready(1);
            node.pod("shop", "web-2", Map.of("app", "web", "canary", "yes")).run("app", image);
            environment.put("DOWSE_SESSIONS", folder.resolve("sessions").toString());
            environment.put("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:4318");
            environment.put("OTEL_EXPORTER_OTLP_TIMEOUT", "100");
            // The file has dowse listen on every address, so it runs on the cluster's network.
            Job agent = cluster.start(DOWSE, "session", "load", "--foreground", "--output=recorded", file);
            agent.until("tracing", () -> agent.err().contains("session agent is tracing"));
            assertThat(agent.signal("TERM").succeeds().err()).contains("web-1").doesNotContain("web-2");
        }
    }

    @Test
    void thePodMonitorSelectsThePodsPort() throws Exception {
        String values =
                "--set=allNamespaces=true,prometheus.podMonitor.enabled=true,prometheus.podMonitor.labels.release=x";
        assertThat(start(Cluster.HELM, "template", RELEASE, values, "--show-only=templates/podmonitor.yaml")
                        .succeeds()
                        .out())
                .contains("\n    release: x\n", "      app.kubernetes.io/instance: \"dowse\"", "- port: metrics");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            image.repository=,selector=a                    | image.repository is not set; push
            profile=false                                   | no pods are selected; set
            namespaces={a},allNamespaces=true               | both set; leave one out
            namespace=shop                                  | 'namespace' not allowed
            namespaces={Shop}                               | /namespaces/0
            selector=a,prometheus.enabled=false             | nothing would leave the node; set
            selector=a,prometheus.port=80                   | /prometheus/port
            selector=a,otlp.endpoint=collector:4317         | give one like http://collector:4318
            selector=a,otlp.endpoint=http://me:hunter2@host | any password in otlp.headersSecret
            selector=a,otlp.headersSecret.name=token        | otlp.endpoint is not set; give
            selector=a,criSocket=unix:///run/crio/crio.sock | give a path on the node
            selector=a,session=output /srv                  | a line 'output', which the chart writes itself
            """)
    void aBadValueIsRefusedWithItsName(String values, String words) throws Exception {
        Job helm = start(Cluster.HELM, "template", RELEASE, "--set", values);
        assertThat(helm.status()).isEqualTo(1);
        assertThat(helm.err()).contains(words).doesNotContain("hunter2");
    }
}
