package dev.dowse.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.locks.LockSupport;

/**
 * What a session costs as a node's agent. It reads the requests of an nginx that gets 100 a second, keeps a continuous
 * profile, is scraped every 15 s, and sends spans, metrics and profiles to a collector.
 */
final class AgentCost {
    static final String NAME = "a node's agent";
    static final int USUAL_MINUTES = 2;

    private static final int RATE = 100;
    private static final int SCRAPE_SECONDS = 15;
    private static final int ROUTES = 20;
    private static final int REQUESTS_ON_CONNECTION = 10;
    private static final int MOST_CPU = 1;
    private static final int MOST_MEGABYTES = 200;
    private static final String ROW = "  %-10s %-22s %-14s %-26s %-16s %s%n";

    private final Shell shell;
    private final int servicePort = freePort();
    private final int metricsPort = freePort();
    private final Map<String, Long> bytesByPath = new ConcurrentSkipListMap<>();
    private long sent;

    private AgentCost(Shell shell) throws IOException {
        this.shell = shell;
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    /** False unless the agent has counted each request once. */
    static boolean measure(Shell shell, int minutes) throws IOException, InterruptedException {
        return new AgentCost(shell).run(minutes);
    }

    private boolean run(int minutes) throws IOException, InterruptedException {
        HttpServer collector = collector();
        Files.writeString(shell.folder().resolve("nginx.conf"), nginxConfiguration());
        List<Process> started = new ArrayList<>();
        // The service has a unit's cgroup, and a libssl of its own, since a unit's probes are in every process with
        // that file.
        String unit = "dowse-bench-" + ProcessHandle.current().pid() + ".service";
        Path cgroup = Files.createDirectory(
                Path.of(shell.run("findmnt -nfo TARGET -t cgroup2", Map.of()).strip(), unit));
        try (BpfStatistics _ = new BpfStatistics()) {
            shell.run("rm -rf out*; cp $(ldd $NGINX_PROGRAM | grep -o '/.*libssl[^ ]*') .", Map.of());
            started.add(shell.start("sh -c 'echo $$ >" + cgroup
                    + "/cgroup.procs; LD_LIBRARY_PATH=$PWD exec $NGINX_PROGRAM -p . -e nginx.log -c nginx.conf'"));
            shell.run(
                    "timeout 60 sh -c 'until [ $(wc -l <" + cgroup + "/cgroup.procs) = 3 ]; do sleep 0.1; done'",
                    Map.of());
            Files.writeString(
                    shell.folder().resolve("agent.session"),
                    sessionFile(unit, collector.getAddress().getPort()));
            started.add(shell.start(
                    "env DOWSE_SESSIONS=sessions $DOWSE session load --foreground agent.session 2>out.log"));
            shell.run(
                    "timeout 60 sh -c 'until grep -qs \"is tracing\" out.log; do sleep 0.1; done' || ! cat out.log",
                    Map.of());
            return watch(started.getLast().pid(), minutes);
        } finally {
            for (Process process : started.reversed()) {
                process.destroy();
                process.waitFor();
            }
            collector.stop(0);
            Files.delete(cgroup);
        }
    }

    private String nginxConfiguration() {
        return """
            daemon off; pid nginx.pid; worker_processes 2; events {}
            http {
                client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
                access_log off;
                server { listen 127.0.0.1:%d; location / { return 200 "fine"; } }
            }
            """.formatted(servicePort);
    }

    private String sessionFile(String unit, int collectorPort) {
        return """
            session agent
            output out
            unit %s
            prometheus :%d
            otlp http://127.0.0.1:%d
            profile
            started
            channel requests
                event requests
            """.formatted(unit, metricsPort, collectorPort);
    }

    private HttpServer collector() throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                long bytes = exchange.getRequestBody().transferTo(OutputStream.nullOutputStream());
                bytesByPath.merge(exchange.getRequestURI().getPath(), bytes, Long::sum);
                exchange.sendResponseHeaders(200, -1);
            }
        });
        server.start();
        return server;
    }

    /** The first minute, in which the JVM compiles its code, is shown and not counted. */
    private boolean watch(long pid, int counted) throws IOException, InterruptedException {
        List<Usage> usages = new ArrayList<>(List.of(Usage.of(pid)));
        System.out.printf(
                "%n%s: nginx at %d requests a second; the start took %.1f s of CPU%n",
                NAME, RATE, usages.getFirst().cpuSeconds());
        System.out.printf(
                ROW,
                "minute",
                "process, % of a core",
                "MB resident",
                "BPF programs, % of a core",
                "MB of BPF maps",
                "MB of both");
        int minutes = counted + 1;
        for (int minute = 0; minute < minutes; minute++) {
            for (int seconds = 0; seconds < 60; seconds += SCRAPE_SECONDS) {
                load(SCRAPE_SECONDS * RATE);
                scrape();
            }
            Usage now = Usage.of(pid);
            print(minute == 0 ? "warm-up" : Integer.toString(minute), usages.getLast(), now, now);
            usages.add(now);
        }
        Usage warm = usages.get(1);
        Usage last = usages.getLast();
        Usage largest = Collections.max(usages, Comparator.comparingDouble(Usage::megabytes));
        print("1 to " + counted, warm, last, largest);
        judge("the process", last.cpuSince(warm), largest.residentMegabytes());
        judge("the process with the kernel's part", last.cpuSince(warm) + last.bpfSince(warm), largest.megabytes());
        String metrics = scrape();
        bytesByPath.forEach(
                (path, bytes) -> System.out.printf("  %.1f KB a minute to %s%n", bytes / 1024.0 / minutes, path));
        System.out.printf(
                "  %.1f KB a minute of profile on disk; %d series%n",
                Long.parseLong(shell.run("du -sb out | cut -f 1", Map.of()).strip()) / 1024.0 / minutes,
                metrics.lines().filter(line -> !line.startsWith("#")).count());
        double seen = metrics.lines()
                .filter(line -> line.startsWith("http_server_request_duration_seconds_count"))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
        System.out.printf("  %.0f of %d requests were counted%n", seen, sent);
        return seen == sent;
    }

    private static void judge(String what, double cpu, double megabytes) {
        System.out.printf(
                "  for %s, the goal of %d%% of a core is %s, and that of %d MB is %s%n",
                what,
                MOST_CPU,
                cpu <= MOST_CPU ? "met" : "missed",
                MOST_MEGABYTES,
                megabytes <= MOST_MEGABYTES ? "met" : "missed");
    }

    private static void print(String label, Usage earlier, Usage now, Usage memory) {
        System.out.printf(
                ROW,
                label,
                "%.2f".formatted(now.cpuSince(earlier)),
                "%.0f".formatted(memory.residentMegabytes()),
                "%.2f".formatted(now.bpfSince(earlier)),
                "%.0f".formatted(memory.mapMegabytes()),
                "%.0f".formatted(memory.megabytes()));
    }

    /** Sends requests at the rate, a few on each connection. */
    private void load(int count) throws IOException {
        long due = System.nanoTime();
        for (int left = count; left > 0; left -= REQUESTS_ON_CONNECTION) {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), servicePort)) {
                for (int i = 0; i < REQUESTS_ON_CONNECTION; i++) {
                    due += Duration.ofSeconds(1).toNanos() / RATE;
                    LockSupport.parkNanos(due - System.nanoTime());
                    request(socket);
                }
            }
        }
    }

    private void request(Socket socket) throws IOException {
        String path = "/shelf-%c/%d".formatted('a' + (int) (sent % ROUTES), sent++);
        socket.getOutputStream()
                .write(("GET " + path + " HTTP/1.1\r\nHost: shop\r\nUser-Agent: bench\r\nAccept: */*\r\n\r\n")
                        .getBytes(US_ASCII));
        byte[] part = new byte[1024];
        for (String response = ""; !response.endsWith("fine"); ) {
            int count = socket.getInputStream().read(part);
            if (count < 0) {
                throw new IOException("nginx has closed its connection: " + response);
            }
            response += new String(part, 0, count, US_ASCII);
        }
    }

    private String scrape() throws IOException {
        try (InputStream page = URI.create("http://127.0.0.1:" + metricsPort + "/metrics")
                .toURL()
                .openStream()) {
            return new String(page.readAllBytes(), US_ASCII);
        }
    }
}
