package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.Tracer;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Servers;
import dev.dowse.e2e.support.Trace;
import dev.dowse.event.Event;
import dev.dowse.event.Value;
import dev.dowse.request.Request;
import dev.dowse.request.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Requests wherever other events go. */
class RequestUseTest extends Servers {
    private Trace report(Object... arguments) throws IOException {
        return start(DOWSE, "report", "--format", "json", List.of(arguments))
                .succeeds()
                .trace();
    }

    private Job top(Site site, Object... options) throws IOException {
        return start(
                        DOWSE,
                        "top",
                        "--format",
                        "json",
                        "--interval",
                        "200ms",
                        List.of(options),
                        "-p",
                        site.job().pid())
                .tracing();
    }

    private void record(String name, Site site, String... paths) throws Exception {
        Job recorder = start(DOWSE, "record", "-o", name, "-p", site.job().pid(), "-e", "requests")
                .tracing();
        for (String path : paths) {
            get(List.of(), site.plain() + path);
        }
        // nginx has ended what it had begun by the time that it answers this.
        start(
                        "bash",
                        "-c",
                        "exec 3<>/dev/tcp/"
                                + site.plain().substring("http://".length()).replace(':', '/')
                                + "; echo x >&3; cat <&3")
                .succeeds();
        recorder.signal("INT").succeeds();
    }

    @Test
    void aRecordingIsFilteredSummedAndCompared() throws Exception {
        Site site = nginx();
        record("old", site, "/items/1", "/items/2f3a9c01d4/a.png", "/items/3", "/proxied/small", "/fail");
        record("new", site, "/items/1", "/sent/large");

        Trace whole = report("old").whole();
        assertThat(whole.all("request", "GET /proxied/small")
                        .getFirst()
                        .at("/children/0/name")
                        .asText())
                .isEqualTo("GET /small");
        assertThat(outcomes(report("old", "-e", "http if status >= 500 || role == \"client\"")
                        .all("request")))
                .containsExactly("GET /small 200", "GET /fail 503");
        assertThat(report("old", "-e", "redis").all("request")).isEmpty();
        assertThat(report("old", "-s", "--failure", "--by", "status").all("summary"))
                .map(row -> row.get("name").asText() + " " + row.at("/by/status") + " " + row.get("errors"))
                .containsExactlyInAnyOrder("GET /items/{id} 404 2", "GET /items/{id}/a.png 404 1", "GET /fail 503 1");
        JsonNode change = start(DOWSE, "diff", "--format", "json", "old", "new")
                .succeeds()
                .trace()
                .all("change")
                .getFirst();
        assertThat(change.get("name").asText()).isEqualTo("GET /sent/large");
    }

    @Test
    void aSessionSwitchesRequestsAndOneTriggersASnapshot() throws Exception {
        Site site = nginx();
        environment.put("DOWSE_SESSIONS", folder.resolve("sessions").toString());
        List<String> session = List.of(DOWSE, "session");
        start(
                        session,
                        "create",
                        "s",
                        "-o",
                        "s",
                        "--snapshot",
                        "-p",
                        site.job().pid(),
                        "--trigger",
                        "http if status >= 500")
                .succeeds();
        try {
            start(session, "enable-event", "-e", "http if status == 200", "-e", "http if error")
                    .succeeds();
            start(session, "start").succeeds();
            get(List.of(), site.secure() + "/small", site.plain() + "/missing");
            start(session, "disable-event", "-e", "http if status == 200").succeeds();
            get(List.of(), site.plain() + "/small", site.secure() + "/fail");
            site.job()
                    .until(
                            "triggered",
                            () -> Job.read(folder.resolve("sessions/s.log")).contains("served GET /fail"));
        } finally {
            start(session, "destroy", "--all").succeeds();
        }

        assertThat(outcomes(report("s/snapshot-000001").whole().all("request")))
                .containsExactly("GET /small 200", "GET /missing 404", "GET /fail 503");
        assertThat(Files.exists(folder.resolve("s/snapshot-000002"))).isFalse();
    }

    @Test
    void topHasATableOfThem() throws Exception {
        Site site = nginx();
        Job top = top(site, "-e", "http");
        get(List.of(), site.secure() + "/items/1", site.plain() + "/items/2");
        top.until(
                "shown both",
                () -> top.out()
                                .lines()
                                .filter(line -> line.contains("\"top_request\",\"name\":\"GET /items/{id}\"")
                                        && line.endsWith("}"))
                                .mapToInt(line -> Trace.parse(line).get("count").asInt())
                                .sum()
                        == 2);
        assertThat(stopped(top).whole().all("top_syscall")).isNotEmpty();
    }

    @Test
    void topPlacesNoProbesUnasked() throws Exception {
        Site site = nginx();
        Job top = top(site);
        get(List.of(), site.secure() + "/items/1", site.plain() + "/small");
        top.until("shown the plain one", () -> top.out().contains("GET /small"));
        assertThat(stopped(top).all("lost")).singleElement().asString().contains("reads TLS only if -e names requests");
        assertThat(site.job().proc("maps")).doesNotContain("[uprobes]");
    }

    @Test
    void theLibraryGivesThemAsRecords() throws Exception {
        Site site = nginx();
        Request request = Request.builder()
                .target(Target.process(site.job().pid()))
                .event("http if children > 0")
                .maxEvents(1)
                .build();
        List<Event.Request> seen = new ArrayList<>();
        try (Tracer tracer = Tracer.attach(request)) {
            get(List.of(), site.plain() + "/small", site.plain() + "/proxied/items/17");
            tracer.forEach(event -> {
                if (event instanceof Event.Request one) {
                    seen.add(one);
                }
            });
        }

        assertThat(seen).singleElement().satisfies(proxied -> {
            assertThat(proxied.route()).isEqualTo("GET /proxied/items/{id}");
            assertThat(proxied.status()).contains(new Value.Signed(404));
            assertThat(proxied.children()).map(Event.Request.Children::name).containsExactly("GET /items/{id}");
        });
    }
}
