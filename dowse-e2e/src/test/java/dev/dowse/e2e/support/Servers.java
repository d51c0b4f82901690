package dev.dowse.e2e.support;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** Starts real servers in a test's folder, on loopback or on a Unix socket. */
public abstract class Servers extends EndToEnd {
    protected static final String PYTHON = "/usr/bin/python3";
    protected static final List<String> CURL = List.of("curl", "--silent", "--insecure", "--noproxy", "*");
    private static final List<String> AS_NOBODY =
            List.of("setpriv", "--reuid", "nobody", "--regid", "nogroup", "--clear-groups");

    private final List<Job> databases = new ArrayList<>();

    /** A server of HTTP, with the addresses of its plain port and of its port for TLS. */
    public record Site(Job job, String plain, String secure) {
        /** The lines that a shop has logged for its requests. */
        public List<String> log() {
            return job.out().lines().filter(line -> line.startsWith("GET ")).toList();
        }
    }

    /** A PostgreSQL that is killed leaves its shared memory behind. */
    @AfterEach
    void shutDown() throws Exception {
        for (Job server : databases) {
            server.signal("INT").ended();
        }
    }

    protected static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    /**
     * An nginx of one process, which logs "METHOD path status" in access.log. It also listens at nginx.sock, and for
     * HTTP/2 without TLS at http2.sock.
     */
    protected Site nginx() throws IOException {
        int plain = freePort();
        int secure = freePort();
        Files.writeString(folder.resolve("small"), "hello\n");
        Files.write(folder.resolve("large"), new byte[6 << 20]);
        Files.writeString(folder.resolve("nginx.conf"), """
                daemon off; master_process off; pid nginx.pid; error_log error.log;
                events {}
                http {
                  log_format short '$request_method $uri $status';
                  access_log access.log short;
                  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
                  client_max_body_size 0; keepalive_requests 10000000;
                  server {
                    listen 127.0.0.1:%1$d; listen 127.0.0.1:%2$d ssl http2; listen unix:%3$s/nginx.sock;
                    listen unix:%3$s/http2.sock http2;
                    ssl_certificate %4$s.crt; ssl_certificate_key %4$s.key;
                    root %3$s;
                    location /sent/ { alias %3$s/; sendfile on; sendfile_max_chunk 256k; limit_rate 20m; }
                    location /zipped/ { alias %3$s/; gzip on; gzip_types *; gzip_min_length 1; gzip_http_version 1.0; }
                    location /proxied/ { proxy_pass http://unix:%3$s/nginx.sock:/; }
                    location /fail { return 503; }
                  }
                }
                """.formatted(plain, secure, folder, fixture("shop")));
        Job server = start("nginx", "-p", folder, "-e", "error.log", "-c", "nginx.conf");
        server.until("listening", () -> Files.exists(folder.resolve("nginx.pid")));
        return new Site(server, "http://127.0.0.1:" + plain, "https://127.0.0.1:" + secure);
    }

    /** The service of the fixtures, as "python", "node" or "java" with an optional version, or as a program of Go. */
    protected Site shop(String kind, Object... postgresFolder) throws IOException {
        String runtimes = System.getProperty("runtimes");
        List<Object> keys = List.of(fixture("shop.crt"), fixture("shop.key"), List.of(postgresFolder));
        List<?> command =
                switch (kind.replaceFirst("(?<=^python|^node)[\\d.]+", "N")) {
                    case "python" -> List.of(PYTHON, fixture("python/shop.py"), keys);
                    case "pythonN" -> List.of(runtimes + "/" + kind + "/bin/python", fixture("python/shop.py"), keys);
                    case "nodeN" ->
                        List.of(
                                runtimes + "/" + kind.replace("node", "nodejs") + "/bin/node",
                                fixture("node/shop.js"),
                                keys);
                    case "node" -> List.of("node", fixture("node/shop.js"), keys);
                    case "java" ->
                        List.of(
                                System.getenv().getOrDefault("JAVA_HOME", System.getProperty("java.home"))
                                        + "/bin/java",
                                "-XX:TieredStopAtLevel=1",
                                "-XX:+UseSerialGC",
                                "-cp",
                                fixture("jvm"),
                                "Shop",
                                fixture("shop.p12"));
                    default -> List.of(fixture(kind), keys);
                };
        Job server = start(command).ready(1);
        String[] ports = server.out().split("\\s+", -1);
        return new Site(server, "http://127.0.0.1:" + ports[0], "https://127.0.0.1:" + ports[1]);
    }

    protected static Path ofPostgres(String program) {
        try (Stream<Path> versions = Files.list(Path.of("/usr/lib/postgresql"))) {
            return versions.map(version -> version.resolve("bin"))
                    .filter(bin -> Files.exists(bin.resolve("initdb")))
                    .findFirst()
                    .orElseThrow()
                    .resolve(program);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A PostgreSQL whose socket is in the folder data. */
    protected Job postgres(Object... options) throws IOException {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        start("install", "-d", "-o", "nobody", "data").succeeds();
        Path data = folder.resolve("data");
        start(AS_NOBODY, ofPostgres("initdb"), "-D", data, "-U", "postgres", "--no-sync", "--no-locale")
                .succeeds();
        Job server = start(AS_NOBODY, ofPostgres("postgres"), "-D", data, "-k", data, "-h", "", "-F", List.of(options));
        databases.add(server.until("ready", () -> server.err().contains("ready to accept connections")));
        return server;
    }

    /** A Redis at redis.sock. */
    protected Job redis(Object... more) throws IOException {
        String options = "--port 0 --unixsocket redis.sock --logfile redis.log --enable-debug-command yes";
        return start("redis-server", List.of(options.split(" ", -1)), "--save", "", List.of(more))
                .until("listening", () -> Files.exists(folder.resolve("redis.sock")));
    }

    /** Gets each URL, on one connection where that can be, and gives the seconds that each has taken. */
    protected List<Double> get(List<?> options, String... urls) throws IOException {
        List<List<String>> transfers =
                Stream.of(urls).map(url -> List.of("-o", "/dev/null", url)).toList();
        return start(CURL, options, "-w", "%{time_pretransfer} %{time_total}\n", transfers)
                .succeeds()
                .out()
                .lines()
                .map(line -> line.split(" ", -1))
                .map(times -> Double.parseDouble(times[1]) - Double.parseDouble(times[0]))
                .toList();
    }

    protected static Trace stopped(Job tracer) throws IOException, InterruptedException {
        return tracer.signal("INT").succeeds().trace();
    }

    /** A client has its response before the server's write has returned, so this waits for the last event. */
    protected static Trace stopped(Job tracer, int requests) throws IOException, InterruptedException {
        return stopped(tracer.until(
                requests + " requests",
                () -> tracer.out()
                                .lines()
                                .filter(line -> line.contains("\"kind\":\"request\""))
                                .count()
                        >= requests));
    }

    protected static List<JsonNode> served(Trace trace) {
        return inRole(trace, "server");
    }

    protected static List<JsonNode> made(Trace trace) {
        return inRole(trace, "client");
    }

    private static List<JsonNode> inRole(Trace trace, String role) {
        return trace.all("request").stream()
                .filter(request -> request.get("role").asText().equals(role))
                .toList();
    }

    /** Each request's name, and its status or else why it is unfinished. */
    protected static List<String> outcomes(List<JsonNode> requests) {
        return requests.stream()
                .map(request -> request.get("name").asText() + " "
                        + (request.has("unfinished")
                                ? "<" + request.get("unfinished").asText() + ">"
                                : request.path("status").asText()))
                .toList();
    }

    protected static double seconds(JsonNode request) {
        return request.get("duration_ns").asLong() / 1e9;
    }
}
