package dev.dowse.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Servers;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests of HTTP, on nginx and with curl and wrk. */
class HttpRequestTest extends Servers {
    private List<String> accessLog() {
        return Job.read(folder.resolve("access.log")).lines().toList();
    }

    private static Socket connect(Site site) throws IOException {
        return new Socket(
                InetAddress.getLoopbackAddress(), URI.create(site.plain()).getPort());
    }

    /** Sends some text, and reads until the last of the responses that it expects has ended with a known text. */
    private static void exchange(Socket socket, String requests, String ending, int times) throws IOException {
        socket.getOutputStream().write(requests.getBytes(ISO_8859_1));
        StringBuilder answer = new StringBuilder();
        while (answer.toString().split(ending, -1).length <= times) {
            int next = socket.getInputStream().read();
            assertThat(next).as(answer.toString()).isNotNegative();
            answer.append((char) next);
        }
    }

    @Test
    void namesAndStatusesAreThoseOfTheAccessLogInEveryVersionAndFraming() throws Exception {
        Site site = nginx();
        Job tracer = attach("-p", site.job().pid(), "-e", "http");
        for (String base : List.of(site.plain(), site.secure())) {
            for (String version : List.of("--http1.0", "--http1.1", "--http2")) {
                get(
                        List.of(version, "--compressed"),
                        base + "/small",
                        base + "/large",
                        base + "/zipped/large",
                        base + "/fail");
            }
        }
        get(List.of("--head"), site.plain() + "/large", site.plain() + "/small");
        get(List.of("--unix-socket", "nginx.sock"), "http://any/missing");
        get(List.of("--data-binary", "@large", "-H", "Transfer-Encoding: chunked"), site.plain() + "/proxied/small");
        try (Socket socket = connect(site)) {
            String each = "HEAD /large HTTP/1.1\r\nHost: a\r\n\r\nGET /small HTTP/1.1\r\nHost: a\r\n\r\n";
            exchange(socket, each.repeat(20), "hello\n", 20);
        }

        Trace trace = stopped(tracer, 24 + 2 + 1 + 3 + 40).whole();
        assertThat(outcomes(served(trace))).containsExactlyInAnyOrderElementsOf(accessLog());
        assertThat(served(trace)).filteredOn(request -> request.has("tls")).hasSize(12);
        assertThat(served(trace))
                .map(request -> request.get("version").asText())
                .contains("1.0", "1.1", "2");
        assertThat(served(trace))
                .allMatch(request -> request.get("peer").asText().matches("127.0.0.1:\\d+|.*/nginx.sock"));
        assertThat(made(trace))
                .singleElement()
                .extracting(request -> request.get("parent"))
                .isEqualTo(
                        trace.all("request", "POST /proxied/small").getFirst().get("id"));
    }

    @Test
    void aRequestLastsUntilTheLastByteOfItsResponseOnBothSides() throws Exception {
        Site site = nginx();
        Job tracer = attach("-p", site.job().pid(), "-e", "http");
        List<String> urls = List.of(site.plain() + "/sent/large", site.secure() + "/sent/large");
        Job curl = dowse("-o", "curl.json", "-e", "http", CURL, "-w", "%{time_total}\n", "-o", "a", "-o", "b", urls);
        List<Double> ofCurl = curl.succeeds().out().lines().map(Double::valueOf).toList();

        List<JsonNode> served = served(stopped(tracer, 2).whole());
        List<JsonNode> made =
                made(Trace.of(Job.read(folder.resolve("curl.json"))).whole());
        assertThat(made)
                .map(request -> request.get("peer").asText())
                .allMatch(peer -> urls.toString().contains(peer));
        for (int i = 0; i < 2; i++) {
            // nginx takes 0.3 s for the file, at the rate that it has been given.
            assertThat(seconds(served.get(i))).isBetween(0.2, ofCurl.get(i) + 0.05);
            assertThat(seconds(made.get(i))).isBetween(0.2, ofCurl.get(i) + 0.05);
        }
    }

    @Test
    void underLoadEachRequestIsCounted() throws Exception {
        Site site = nginx();
        Job tracer = attach("-p", site.job().pid(), "-e", "http", "-s");
        start("wrk", "-t", 1, "-c", 50, "-d", 1, site.plain() + "/small").succeeds();
        start("wrk", "-t", 1, "-c", 4, "-d", 1, "-H", "Connection: close", site.secure() + "/items/7")
                .succeeds();
        // nginx has ended what it had begun by the time that it answers this.
        get(List.of(), site.plain() + "/fail", site.plain() + "/fail");

        Trace trace = stopped(tracer).whole();
        JsonNode items = trace.all("summary", "GET /items/{id}").getFirst();
        assertThat(trace.all("summary", "GET /small").getFirst().get("count").asLong())
                .isEqualTo(accessLog().stream()
                        .filter(line -> line.contains("/small"))
                        .count())
                .isGreaterThan(100);
        assertThat(items.get("count").asLong())
                .isEqualTo(accessLog().stream()
                        .filter(line -> line.contains("/items/7"))
                        .count())
                .isEqualTo(items.get("errors").asLong());
    }

    @Test
    void routesBeyondTheLimitShareARow() throws Exception {
        Site site = nginx();
        Trace trace = trace("-e", "http", "-s", CURL, "-o", "/dev/null", site.plain() + "/page[1-2100]")
                .whole();

        assertThat(trace.all("summary")).hasSize(2001);
        assertThat(trace.all("summary", "(other requests)")
                        .getFirst()
                        .get("count")
                        .asInt())
                .isEqualTo(100);
    }

    @Test
    void anOldConnectionIsPickedUpAndABrokenOneCostsOnlyItself() throws Exception {
        Site site = nginx();
        String small = "GET /small HTTP/1.1\r\nHost: a\r\n\r\n";
        try (Socket old = connect(site)) {
            exchange(old, small, "hello\n", 1);
            Job tracer = attach("-p", site.job().pid(), "-e", "http");
            try (Socket impatient = connect(site)) {
                exchange(impatient, "GET /sent/large HTTP/1.1\r\nHost: a\r\n\r\n", "\r\n\r\n", 1);
            }
            tracer.until("told of the first", () -> tracer.out().contains("/sent/large"));
            try (Socket broken = connect(site)) {
                byte[] noise = new byte[500];
                new Random(1).nextBytes(noise);
                exchange(broken, small, "hello\n", 1);
                exchange(broken, new String(noise, ISO_8859_1) + "\n", "</html>", 1);
            }
            exchange(old, "GET /fail HTTP/1.1\r\nHost: a\r\n\r\n", "</html>", 1);

            Trace trace = stopped(tracer, 3);
            assertThat(outcomes(served(trace)))
                    .containsExactly("GET /sent/large <the connection was closed>", "GET /small 200", "GET /fail 503");
            assertThat(trace.all("lost"))
                    .singleElement()
                    .extracting(lost -> lost.get("reason").asText())
                    .asString()
                    .matches(
                            "1 connection could not be read \\(nginx/\\d+ with 127.0.0.1:\\d+\\): bytes that break the protocol");
        }
    }

    /** The download's bytes are dismissed, which must not look like a loss. */
    @Test
    void theRequestAfterADownloadThatWasUnderWayIsRead() throws Exception {
        Site site = nginx();
        try (SocketChannel client = SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("nginx.sock")))) {
            InputStream in = Channels.newInputStream(client);
            client.write(ISO_8859_1.encode("GET /large HTTP/1.1\r\nHost: a\r\n\r\n"));
            in.readNBytes(1000);
            Job tracer = attach("-p", site.job().pid(), "-e", "http");
            in.readNBytes(3 << 20);
            get(List.of(), site.plain() + "/small");
            tracer.until("caught up", () -> tracer.out().contains("/small"));
            in.readNBytes((3 << 20) - 1000);
            tracer.until("sent it all", () -> accessLog().size() == 2);
            client.write(ISO_8859_1.encode("GET /fail HTTP/1.1\r\nHost: a\r\n\r\n"));

            assertThat(outcomes(served(stopped(tracer, 2).whole()))).containsExactly("GET /small 200", "GET /fail 503");
        }
    }

    @Test
    void afterALossNoRequestHasAnothersStatus() throws Exception {
        Site site = nginx();
        Files.writeString(folder.resolve("mix.lua"), """
                local paths, n = {"/small", "/fail", "/missing"}, 0
                request = function() n = n + 1; return wrk.format("GET", paths[n % 3 + 1]) end
                """);
        Job tracer = attach("-p", site.job().pid(), "-e", "http", "--buffer-size", "64K");
        Job load = start("wrk", "-t", 1, "-c", 8, "-d", 60, "-s", "mix.lua", site.plain());
        for (int round = 0; round < 3; round++) {
            int shown = tracer.out().length();
            tracer.until("read on", () -> tracer.out().length() > shown + 100_000);
            tracer.signal("STOP");
            int logged = accessLog().size();
            load.until("overflowed", () -> accessLog().size() > logged + 1000);
            tracer.signal("CONT");
        }
        load.signal("INT").ended();

        Trace trace = stopped(tracer);
        assertThat(trace.lost()).isPositive();
        assertThat(outcomes(served(trace)))
                .filteredOn(outcome -> !outcome.endsWith(">"))
                .containsOnly("GET /small 200", "GET /fail 503", "GET /missing 404");
    }

    @Test
    void secretsAreInNoOutputUnlessTheyAreAskedFor() throws Exception {
        Site site = nginx();
        List<Object> curl = List.of(
                CURL,
                "-o",
                "out",
                "-H",
                "Cookie: hunter2",
                "-d",
                "hunter2",
                site.secure() + "/small;id=hunter2?key=hunter2");
        start(DOWSE, "record", "-o", "plain", "-e", "requests", "-p", site.job().pid(), "--", curl)
                .succeeds();
        start(
                        DOWSE,
                        "record",
                        "-o",
                        "whole",
                        "-e",
                        "requests",
                        "--payloads",
                        "-p",
                        site.job().pid(),
                        "--",
                        curl)
                .succeeds();

        assertThat(start("grep", "-rl", "hunter2", "plain").status()).isEqualTo(1);
        assertThat(start("babeltrace2", "plain").succeeds().out()).contains("POST /small");
        assertThat(start(DOWSE, "report", "whole").succeeds().out())
                .contains("query: \"id=hunter2?key=hunter2\"", "\"cookie: hunter2\"");
    }

    @Test
    void grpcCallsHaveTheirStatusAndStreamsTheirWholeLength() throws Exception {
        Trace trace = trace("-e", "http", PYTHON, fixture("python/greeter.py")).whole();

        for (List<JsonNode> side : List.of(served(trace), made(trace))) {
            assertThat(side)
                    .map(call -> call.get("name").asText().replace("POST /shop.Greeter/", "") + " "
                            + call.get("grpc_status"))
                    .containsExactly("Greet 0", "Greet 0", "Greet 0", "Count 0", "Refuse 5");
            assertThat(seconds(side.get(3))).isGreaterThan(0.19);
        }
        assertThat(trace.lines().toString()).doesNotContain("hunter2");
    }

    @Test
    void whatFollowsAnUpgradeIsNoGarbage() throws Exception {
        String program = """
                import socket
                client, server = socket.socketpair()
                for sender, data in ((client, b"GET /chat HTTP/1.1\\r\\nUpgrade: websocket\\r\\n\\r\\n"),
                                     (server, b"HTTP/1.1 101 Go\\r\\nUpgrade: websocket\\r\\n\\r\\n\\x81\\x01a"),
                                     *[(client, b"\\x81\\x02a\\n"), (server, b"\\x81\\x02b\\n")] * 100):
                    sender.send(data)
                    (server if sender is client else client).recv(100)
                """;
        Trace trace = trace("-e", "http", PYTHON, "-c", program).whole();
        assertThat(outcomes(trace.all("request"))).containsExactly("GET /chat 101", "GET /chat 101");
    }

    /** A server sends its settings unasked, so they can come between any two bytes of the client's preface. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 12})
    void http2sServerMaySpeakAmidThePreface(int before) throws Exception {
        String program = """
                import socket, sys
                client, server = socket.socketpair()
                at = int(sys.argv[1])
                asked = b"PRI * HTTP/2.0\\r\\n\\r\\nSM\\r\\n\\r\\n" + bytes.fromhex("000000040000000000 000002010500000001 8284")
                told = bytes.fromhex("000012040000000000" + "000300000064" * 3 + "000001010500000001 88")
                for sender, data in (client, asked[:at]), (server, told[:22]), (client, asked[at:]), (server, told[22:]):
                    for byte in data:
                        sender.send(bytes([byte]))
                        (server if sender is client else client).recv(1)
                """;
        Trace trace = trace("-e", "http", PYTHON, "-c", program, before).whole();
        assertThat(outcomes(trace.all("request"))).containsExactly("GET / 200", "GET / 200");
    }

    @Test
    void http2ThatIsJoinedMidwayIsNamed() throws Exception {
        Site site = nginx();
        Job curl = start(CURL, "--rate", "10/s", site.secure() + "/small?[1-600]");
        curl.until("begun", () -> !accessLog().isEmpty());
        Job tracer = attach("-p", site.job().pid(), "-e", "http");
        tracer.until("named it", () -> tracer.out().contains("joined midway"));

        Trace trace = stopped(tracer);
        assertThat(trace.all("request")).isEmpty();
        Matcher named = Pattern.compile("nginx/(\\d+) with 127.0.0.1:\\d+")
                .matcher(trace.all("lost").toString());
        assertThat(named.results())
                .map(found -> Integer.valueOf(found.group(1)))
                .containsExactly(site.job().pid());
    }
}
