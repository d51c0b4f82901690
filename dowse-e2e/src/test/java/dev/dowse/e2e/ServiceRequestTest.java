package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Builds;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Profile;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Servers;
import dev.dowse.e2e.support.Trace;
import java.io.File;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The requests of services in Go, Node, Python and Java: through TLS, with their children, and with what is inside. */
class ServiceRequestTest extends Servers {
    private static List<String> traced(int number) {
        return List.of("-H", "traceparent: 00-%032x-00f067aa0ba902b7-01".formatted(number));
    }

    private void assertIsAsLogged(Site site) throws Exception {
        Job tracer = attach("-p", site.job().pid(), "-e", "http");
        List<Double> ofCurl = get(List.of(), site.plain() + "/slow", site.plain() + "/fail");
        for (String version : List.of("--http1.1", "--http2")) {
            get(List.of(version), site.secure() + "/a?b", site.secure() + "/slow", site.secure() + "/fail");
        }

        Trace trace = stopped(tracer, 8).whole();
        assertThat(outcomes(served(trace)))
                .containsExactlyInAnyOrderElementsOf(site.log())
                .hasSize(8);
        assertThat(trace.all("request", "GET /slow")).allMatch(slow -> seconds(slow) > 0.19);
        assertThat(ofCurl.getFirst()).isGreaterThan(0.19);
        assertThat(served(trace))
                .allMatch(request -> request.get("peer").asText().startsWith("127.0.0.1:"));
    }

    @ParameterizedTest
    @Builds(
            usual = {"python", "node24", "shop-go-stripped"},
            thorough = {"shop-go", "node", "node18", "node20", "node22", "python3.8", "python3.14"})
    void requestsAreThoseOfTheServicesLog(String build) throws Exception {
        assertIsAsLogged(shop(build));
    }

    /** curl resets some streams that it has read to the end, and Go can read that before its last write has returned. */
    @Test
    void aResetAfterTheResponseLeavesItFinished() throws Exception {
        Site site = shop("shop-go");
        Job tracer = attach("-p", site.job().pid(), "-e", "http");
        start(CURL, "--http2", "-o", "/dev/null", site.secure() + "/a?[1-1000]").succeeds();

        assertThat(outcomes(served(stopped(tracer, 1000).whole())))
                .hasSize(1000)
                .containsOnly("GET /a 200");
    }

    @Tag(Runner.THOROUGH)
    @ParameterizedTest
    @ValueSource(strings = {"1.24", "1.26"})
    void newerVersionsOfGoAreRead(String version) throws Exception {
        environment.putAll(Map.of("GOCACHE", folder + "/cache", "GOENV", "off", "GOFLAGS", "", "CGO_ENABLED", "0"));
        environment.putAll(Map.of("GO111MODULE", "off", "GOPATH", "/usr/share/gocode"));
        File go = new File(System.getProperty("runtimes"), "go-nocgo" + version + "/bin/go");
        String source = System.getProperty("checkout") + "/dowse-e2e/src/test/go/shop.go";
        start("env", "-u", "GOROOT", go, "build", "-o", "shop", source).succeeds();
        assertIsAsLogged(shop(folder + "/shop"));
    }

    @Test
    void javasThreadsShowParentsAndItsTlsIsNamed() throws Exception {
        Site site = shop("java");
        Job tracer = attach("-p", site.job().pid(), "-e", "http");
        get(List.of(), site.secure() + "/fail");
        get(List.of("--parallel", "--parallel-immediate"), site.plain() + "/relay", site.plain() + "/relay");

        Trace trace = stopped(tracer, 10);
        assertThat(outcomes(served(trace)))
                .containsExactlyInAnyOrderElementsOf(site.log().subList(1, 7));
        assertEachRelayHasTwoChildren(trace);
        assertThat(trace.all("lost")).singleElement().asString().contains("1 connection could not be read", "TLS");
    }

    private static void assertEachRelayHasTwoChildren(Trace trace) {
        assertThat(trace.all("request", "GET /relay")).hasSize(2).allSatisfy(relay -> {
            assertThat(relay.at("/children/0/count").asInt()).isEqualTo(2);
            assertThat(made(trace))
                    .filteredOn(child -> child.path("parent").equals(relay.get("id")))
                    .hasSize(2);
        });
    }

    /** Go's connection to its upstream is open before the trace, with a goroutine waiting in a read on either side. */
    @ParameterizedTest
    @ValueSource(strings = {"node24", "shop-go"})
    void aTraceparentShowsWhatNoThreadDoes(String build) throws Exception {
        Site site = shop(build);
        Site upstream = shop(build);
        String relay = site.plain() + "/relay?" + upstream.secure();
        get(traced(9), relay);
        Job tracer = attach("-p", site.job().pid() + "," + upstream.job().pid(), "-e", "http");
        Job first = start(CURL, "-o", "/dev/null", traced(1), relay);
        get(traced(2), relay);
        first.succeeds();

        Trace trace = stopped(tracer, 10).whole();
        assertEachRelayHasTwoChildren(trace);
        assertThat(outcomes(made(trace))).containsOnly("GET /other 200").hasSize(4);
        assertThat(made(trace))
                .allMatch(child -> upstream.secure().endsWith(child.get("peer").asText()));
    }

    @Test
    void anEventLoopWithSeveralOpenDoesNotGuess() throws Exception {
        Site site = shop("node24");
        Job tracer = attach("-p", site.job().pid(), "-e", "http");
        get(List.of(), site.plain() + "/relay");
        get(List.of("--parallel", "--parallel-immediate"), site.plain() + "/relay", site.plain() + "/relay");

        List<JsonNode> children = made(stopped(tracer, 15).whole());
        assertThat(children.subList(0, 2)).allMatch(child -> child.has("parent"));
        assertThat(children.subList(2, 4)).noneMatch(child -> child.has("parent"));
    }

    @Test
    void aHundredQueriesAreOneLineWithTheirCaller() throws Exception {
        postgres();
        for (String build : List.of("python", "shop-go")) {
            Site site = shop(build, folder.resolve("data"));
            get(List.of(), site.plain() + "/orders");
            Job tracer =
                    dowse("-p", site.job().pid(), "-e", "requests", "--stack").tracing();
            get(
                    List.of("--http1.1", "--parallel", "--parallel-immediate"),
                    site.plain() + "/orders",
                    site.secure() + "/orders");
            tracer.until("shown both", () -> tracer.err().split("GET /orders 200", -1).length == 3);

            String text = tracer.signal("INT").succeeds().err();
            String query =
                    " +100 x  postgres  select relname from pg_class where oid = (\\?|\\$1) and relname <> \\? +[\\d.]+ m?s"
                            + "  (load_customer \\(shop.py:\\d+|main.loadCustomer \\(shop.go:\\d+)\\)";
            assertThat(text.lines().filter(line -> line.matches(query)))
                    .as(text)
                    .hasSize(2);
            assertThat(text)
                    .doesNotContain("hunter2", "): python3/" + site.job().pid() + " postgres", " OK  to ");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"python", "shop-go"})
    void aProfileHasOnlyTheTimeInsideSomeRequests(String build) throws Exception {
        Site site = shop(build);
        List<Job> profilers = List.of(
                profile("-p", site.job().pid(), "--inside", "http if path == \"/slow\""),
                profile("-p", site.job().pid(), "--inside", "http if method == \"GET\" && duration > 190ms && !tls"));
        profilers.forEach(Job::tracing);
        get(
                List.of("--http1.1"),
                site.plain() + "/slow",
                site.secure() + "/other",
                site.plain() + "/slow",
                site.plain() + "/end");

        for (Job profiler : profilers) {
            Profile profile =
                    Profile.ofGoroutines(profiler.signal("INT").succeeds().out());
            assertThat(profile.rows().toString()).doesNotContainPattern("(?i)wait_?for_?nothing");
            Profile slow = profile.where("/inside", "GET /slow");
            assertThat(slow.under(build.equals("python") ? "wait_for_stock" : "main.waitForStock")
                            .nanos())
                    .isGreaterThan(390_000_000);
        }
    }

    @Test
    void syscallsCanStayInsideARequest() throws Exception {
        Site site = shop("python");
        Job tracer = attach("-p", site.job().pid(), "-e", "write,http", "--inside", "http if path == \"/fail\"");
        get(List.of(), site.plain() + "/other", site.plain() + "/fail", site.plain() + "/slow");

        Trace trace = stopped(tracer, 1).whole();
        assertThat(trace.values("buf")).map(JsonNode::asText).containsExactly("GET /fail 500\n");
        assertThat(outcomes(served(trace))).containsExactly("GET /fail 500");
    }
}
