package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Cluster;
import dev.dowse.e2e.support.Image;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Manual;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The packaged chart and image on a real kubelet, beside pods of nginx that do not run as root. */
@Tag(Runner.PACKAGED)
@Tag(Runner.KUBELET)
class KubeletTest extends Servers {
    private static final String NGINX = """
            daemon off; pid nginx.pid; error_log stderr;
            events {}
            http {
              log_format short '$uri $http_authorization';
              access_log access.log short;
              client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
              server {
                listen 8080; listen 8443 ssl;
                ssl_certificate tls.crt; ssl_certificate_key tls.key;
                return 200;
              }
            }
            """;

    private static final Pattern SERVED =
            Pattern.compile("(?m)^http_server_request_duration_seconds_count\\{.*k8s_pod_name=\"([^\"]+)\".*} (\\d+)");

    /** The same files serve in the test's folder, where nginx stands for a collector and logs what it is sent. */
    private Image nginxImage() throws IOException {
        Files.writeString(folder.resolve("nginx.conf"), NGINX);
        String request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt "
                + "-subj /CN=node -addext subjectAltName=IP:" + Cluster.NODE_ADDRESS;
        start("openssl", List.of(request.split(" ", -1))).succeeds();
        String program = start("which", "nginx").succeeds().out().strip();
        return Image.of(
                this,
                "nginx",
                Map.of(
                        "/nginx",
                        program,
                        "/etc/nginx.conf",
                        "nginx.conf",
                        "/etc/tls.crt",
                        "tls.crt",
                        "/etc/tls.key",
                        "tls.key"));
    }

    /** Starts a pod of nginx, and gives its address. */
    private String pod(Cluster cluster, Image image, String namespace, String name, String app) throws IOException {
        Path file = Files.writeString(folder.resolve("pod.yaml"), """
                apiVersion: v1
                kind: Pod
                metadata: {namespace: %s, name: %s, labels: {app: %s}}
                spec:
                  terminationGracePeriodSeconds: 0
                  securityContext: {runAsUser: 1000}
                  volumes: [{name: tmp, emptyDir: {}}]
                  containers:
                    - name: nginx
                      image: %s
                      command: [/nginx, -p, /tmp, -e, stderr, -c, /etc/nginx.conf]
                      volumeMounts: [{name: tmp, mountPath: /tmp}]
                      readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
                """.formatted(namespace, name, app, image.name()));
        cluster.kubectl("create", "--filename", file);
        cluster.kubectl("wait", "--for=condition=Ready", "--timeout=1m", "--filename", file);
        return cluster.get("--filename", file).at("/status/podIP").asText();
    }

    /** Makes so many plain requests, and as many with TLS. */
    private static void request(Cluster cluster, String address, int count) {
        String query = "/cart?n=[1-" + count + "]";
        cluster.start(CURL, "--fail", "http://" + address + ":8080" + query, "https://" + address + ":8443" + query)
                .succeeds();
    }

    private static JsonNode agent(Cluster cluster) {
        cluster.kubectl("rollout", "status", "--timeout=50s", "daemonset/dowse");
        return cluster.get("pods", "--selector=app.kubernetes.io/name=dowse").at("/items/0");
    }

    /** Scrapes the agent where its annotations say. */
    private static String metrics(Cluster cluster, JsonNode agent) {
        String address = agent.at("/status/podIP").asText() + ":"
                + agent.at("/metadata/annotations/prometheus.io~1port").asText();
        return cluster.start(CURL, "--fail", address + "/metrics").succeeds().out();
    }

    private static Map<String, Integer> servedByPod(String metrics) {
        return SERVED.matcher(metrics)
                .results()
                .collect(Collectors.toMap(
                        series -> series.group(1), series -> Integer.parseInt(series.group(2)), Integer::sum));
    }

    @Test
    void theDaemonSetExportsTheRequestsOfTheSelectedPodsAndOfNoOthers() throws Exception {
        Image nginx = nginxImage();
        Path chart = Manual.built("target/packages", "dowse-*-chart.tgz");
        Path values = Files.writeString(folder.resolve("values.yaml"), """
                image: {repository: localhost/dowse}
                namespaces: [shop]
                selector: app=web
                otlp: {endpoint: "https://$(NODE_IP):8443", headersSecret: {name: otlp}, caSecret: {name: otlp}}
                """);
        try (Cluster cluster = Cluster.withNode(this, Image.ofDowse(), nginx)) {
            cluster.start("nginx", "-p", folder, "-e", "stderr", "-c", "nginx.conf", "-g", "master_process off;");
            cluster.kubectl("create", "namespace", "shop");
            cluster.kubectl(
                    "create",
                    "secret",
                    "generic",
                    "otlp",
                    "--from-file=ca.crt=tls.crt",
                    "--from-literal=headers=authorization=Bearer%20t");
            cluster.kubectl("wait", "--for=create", "--namespace=shop", "serviceaccount/default");
            String early = pod(cluster, nginx, "shop", "early", "web");
            cluster.start("helm", "install", "dowse", chart, "--values", values).succeeds();
            String otherLabel = pod(cluster, nginx, "shop", "other-label", "api");
            JsonNode first = agent(cluster);
            String otherNamespace = pod(cluster, nginx, "default", "other-namespace", "web");
            String late = pod(cluster, nginx, "shop", "late", "web");
            Job log = cluster.start("kubectl", "logs", "--follow", "daemonset/dowse");
            log.until("found the late pod", () -> log.out().contains("late"));

            request(cluster, early, 10);
            request(cluster, late, 20);
            request(cluster, otherLabel, 30);
            request(cluster, otherNamespace, 40);
            String metrics = metrics(cluster, first);
            assertThat(servedByPod(metrics)).as(log.out()).isEqualTo(Map.of("early", 20, "late", 40));
            assertThat(metrics).contains("k8s_node_name=\"" + Cluster.NODE + "\"");

            // The first agent sends what it has left as it is replaced.
            cluster.start("helm", "upgrade", "dowse", chart, "--reuse-values", "--set=selector=app=api")
                    .succeeds();
            JsonNode second = agent(cluster);
            assertThat(Job.read(folder.resolve("access.log")))
                    .contains("/v1/traces Bearer t", "/v1/metrics Bearer t", "/profiles Bearer t");
            request(cluster, early, 10);
            request(cluster, otherLabel, 30);
            assertThat(servedByPod(metrics(cluster, second))).isEqualTo(Map.of("other-label", 60));
            assertThat(second.at("/status/containerStatuses/0/restartCount").asInt())
                    .isZero();
        }
    }
}
