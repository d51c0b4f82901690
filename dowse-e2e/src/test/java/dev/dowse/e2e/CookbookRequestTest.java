package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The cookbook's recipes that name a server's requests: from the wire, and from PostgreSQL's and Go's own code. */
@Tag(Runner.THOROUGH)
class CookbookRequestTest extends Cookbook {
    /** A psql that is connected to a new server, and has printed its backend's pid. */
    private Job psql() throws IOException {
        postgres();
        Job psql = start(ofPostgres("psql"), "-h", folder.resolve("data"), "-U", "postgres", "-AtX");
        query(psql, "select pg_backend_pid();");
        return psql;
    }

    private static void query(Job psql, String text) throws IOException {
        long answers = psql.out().lines().count();
        for (int i = 0; i < text.length(); i++) {
            psql.type(text.charAt(i));
        }
        psql.go().until("answered", () -> psql.out().lines().count() > answers);
    }

    /** What the recipe shows of two slow queries among twenty quick ones. */
    private String queries() throws Exception {
        Job psql = psql();
        Job dowse = recipe(Integer.parseInt(psql.out().strip()));
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < 10; i++) {
                query(psql, "select 1;");
            }
            query(psql, "select pg_sleep(0.2);");
        }
        return interrupted(dowse);
    }

    @Test
    void whichRequestIsSlowAndWhy() throws Exception {
        Site site = shop("python");
        Job dowse = recipe(site.job());
        get(List.of(), site.plain() + "/other", site.plain() + "/slow", site.plain() + "/end");
        assertThat(interrupted(dowse)).contains("GET /slow", "wait_for_stock shop.py:");
    }

    @Test
    void isThisN1() throws Exception {
        postgres();
        Site site = shop("python", folder.resolve("data"));
        Job dowse = recipe(site.job());
        get(List.of(), site.plain() + "/other", site.plain() + "/orders", site.plain() + "/end");
        assertThat(interrupted(dowse))
                .containsPattern("GET /orders 200 .*\n +100 x  postgres  select .* load_customer \\(shop.py:\\d+\\)\n")
                .doesNotContain("/other");
    }

    @Test
    void whichQueryIsSlow() throws Exception {
        assertThat(Job.asIfQuick(queries()).lines().filter(line -> line.contains("PortalRun")))
                .hasSize(2)
                .allMatch(line -> line.endsWith("PortalRun(query: \"select pg_sleep(0.2);\") = 1"));
    }

    @Test
    void whichQueriesTakeItsTime() throws Exception {
        String slow = ".*query__done.*\"select pg_sleep\\(0\\.2\\);\"\\) +2 +0 .*\n";
        assertThat(queries()).containsPattern(" max\n" + slow + ".*\"select 1;\"\\) +20 +0 .*\n\n");
    }

    @Test
    void whichUrlsTakeItsTime() throws Exception {
        // The server is Go's own pprof, built anew because the packaged one has no debug information.
        environment.putAll(Map.of("GOCACHE", folder + "/cache", "GOENV", "off", "GOFLAGS", "", "HOME", folder + ""));
        start("/usr/bin/go", "build", "-o", "pprof", "cmd/pprof").succeeds();
        start(DOWSE, "profile", "-o", "sleep.pprof", "--", "sleep", 0.1).succeeds();
        Job server = start("./pprof", "-no_browser", "-http=127.0.0.1:", "sleep.pprof");
        server.until("listening", () -> server.err().matches("(?s).*http://\\S+\n"));
        String site = server.err().substring(server.err().indexOf("http://")).strip();
        Job dowse = recipe(server);
        get(site + "/ui/download", 3);
        get(site + "/ui/top", 200);
        assertThat(interrupted(dowse))
                .containsPattern(" max\n.*ServeHTTP.*\"/ui/top\"\\) +200 +0 .*\n.*\"/ui/download\"\\) +3 +0 .*\n\n");
    }

    private static void get(String url, int times) throws IOException {
        for (int i = 0; i < times; i++) {
            try (InputStream page =
                    URI.create(url).toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
                assertThat(page.readAllBytes()).isNotEmpty();
            }
        }
    }
}
