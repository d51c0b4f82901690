package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.OtlpReceiver;
import dev.dowse.e2e.support.Profile;
import dev.dowse.e2e.support.Prometheus;
import dev.dowse.e2e.support.Sessions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A session as a node's agent: it finds its target by name, exports, and keeps a continuous profile. */
class AgentTest extends Sessions {
    private static final String SERVED = "sum(http_server_request_duration_seconds_count)";

    private void send(Site site, int count) throws IOException {
        start(CURL, "-o", "/dev/null", site.plain() + "/small?[1-" + count + "]")
                .succeeds();
    }

    @Test
    void twoNodesAreSummedToTheRequestsThatWereSent() throws Exception {
        Site one = nginx();
        for (String file : List.of("nginx.pid", "nginx.sock", "http2.sock")) {
            Files.delete(folder.resolve(file));
        }
        Site other = nginx();
        String first =
                Prometheus.targetOf(load("one", one.job(), "prometheus :0", "started", "channel c", "event http"));
        String second =
                Prometheus.targetOf(session("create", "other", "-p", other.job().pid(), "--prometheus", ":0"));
        session("enable-event", "-e", "requests");
        session("start");
        Prometheus prometheus = Prometheus.start(this, first, second);
        send(one, 700);
        send(other, 300);
        prometheus.await(SERVED, 1000);

        // A stopped session counts nothing, and its counters then go on, as they do through a change.
        session("stop", "one");
        send(one, 50);
        assertThat(Prometheus.scrape(first).sum("http_server_request_duration_seconds_count"))
                .isEqualTo(700);
        session("start", "one");
        session("enable-event", "-s", "other", "-e", "getppid");
        send(one, 20);
        send(other, 3);
        prometheus.await(SERVED, 1023);
        assertThat(prometheus.value("sum(dowse_events_lost_total)")).isZero();
        assertThat(session("status", "one").out())
                .contains(first, "output   none", "only exported; 720 events delivered");
        assertThat(folder.resolve("one")).doesNotExist();
        assertThat(folder.resolve("dowse-traces")).doesNotExist();
    }

    @Test
    void aChannelThatSaysHowMuchToKeepIsRecordedToo() throws Exception {
        Site site = nginx();
        try (OtlpReceiver collector = new OtlpReceiver()) {
            load(
                    "s",
                    site.job(),
                    "otlp " + collector.url(),
                    "profile",
                    "profile-keep none",
                    "started",
                    "channel c",
                    "rotate 1M",
                    "keep 2",
                    "event http");
            send(site, 40);
            assertThat(session("destroy").err()).contains("spans: 40 sent, 0 dropped");
            assertThat(collector.spans()).hasSize(40);
            assertThat(served(report("s"))).hasSize(40);
            assertThat(folder.resolve("s").toFile().list()).containsExactly("c");
            assertThat(collector.profiles().getLast().getDictionary().getStringTableList())
                    .contains("ngx_process_events_and_timers");
            assertThat(collector.metrics("dowse.thread.time")).isNotEmpty();
        }
    }

    /** A short wait counts in the interval in which it ends, so a thread can have a little more time than there was. */
    private Profile during(Instant from, Instant to) throws IOException {
        return Profile.ofGoroutines(start(DOWSE, "report", "s", "--format", "json", "--from", from, "--to", to)
                .succeeds()
                .out());
    }

    /** Returns once the profile has begun so many more pieces. */
    private void awaitPieces(Job job, int count) {
        Path pieces = folder.resolve("s/profile");
        int before = pieces.toFile().list().length;
        job.until("more pieces", () -> pieces.toFile().list().length >= before + count);
    }

    @Test
    void theProfileOfARunningSessionSaysWhatItWasDoingAtATime() throws Exception {
        Job service = service();
        load("s", service, "profile", "profile-rotate 200ms", "started");
        Instant began = Instant.now();
        awaitPieces(service, 3);
        Instant calm = Instant.now();
        awaitPieces(service, 2);
        Instant busy = Instant.now();
        awaitPieces(service, 2);
        press(service, "ss");
        awaitPieces(service, 2);
        Instant over = Instant.now();
        awaitPieces(service, 2);

        // That wait began before the session, and ended after this time.
        Profile before = during(began, calm);
        assertThat(before.under("handle").nanos()).isZero();
        assertThat(before.blocked().top().get("syscall").asText()).isEqualTo("read");
        Profile sleeps = during(busy, over).under("handle").where("/state", "sleeping");
        assertThat(sleeps.count()).isEqualTo(2);
        assertThat(sleeps.nanos()).isGreaterThanOrEqualTo(490_000_000);

        assertThat(babeltrace("s/profile/piece-000001", "dowse_profile_row")).isNotEmpty();

        Job second = start(DOWSE, "report", "s", "--at", calm).succeeds();
        assertThat(second.out()).contains("Profile of ", "main");
        assertThat(second.out() + second.err()).contains("this is from ");
        assertThat(start(DOWSE, "report", "s", "--at", "2020-01-01 03:12")
                        .ended()
                        .err())
                .contains("the recording goes from ");
    }

    @Test
    void aNameStandsForTheNextProcessOnceTheFirstHasEnded() throws Exception {
        String name = "svc-" + freePort();
        Path program = Files.copy(Path.of(SERVICE), folder.resolve(name));
        Job first = start(program).ready(1);
        session("create", "s", "-o", "s", "-p", name);
        session("enable-event", "-e", "call:" + program + ":handle");
        session("start");
        press(first, "s");
        first.type('q').succeeds();
        Path log = folder.resolve("sessions/s.log");
        start("sleep", "1000").until("waiting", () -> Job.read(log).contains("it waits for others of their name"));
        Job next = start(program).ready(1);
        next.until("traced", () -> Files.exists(folder.resolve("s/channel0/piece-000002")));
        assertThat(session("save", "-o", "-").out()).contains("format 2", "process " + name);
        press(next, "s");
        session("stop");
        assertThat(numbers(report("s"), "n")).containsExactly(0L, 0L);
    }

    /** As in a pod, where the file is a link that a ConfigMap has made. */
    @Test
    void itRunsAsTheFirstProcessWithNoHomeAndNowhereToWrite() throws Exception {
        Path data = Files.createDirectories(folder.resolve("config/..data"));
        Files.writeString(data.resolve("agent.session"), """
                session agent
                prometheus ":0"
                profile
                profile-keep none
                started
                """);
        Files.createSymbolicLink(folder.resolve("config/agent.session"), Path.of("..data/agent.session"));
        String script = """
                sleep 1000 & echo "pid $!" >>config/agent.session
                mkdir run && mount -t tmpfs -o mode=700 none run && mount -o remount,bind,ro / || exit
                exec env -i DOWSE_SESSIONS=run "$0" session load --foreground config/agent.session
                """;
        Job pod = start(
                "unshare",
                List.of("--pid", "--mount-proc", "--kill-child"),
                "sh",
                "-c",
                script,
                INSTALLED + "/bin/dowse");
        String address = Prometheus.targetOf(pod);
        pod.until("tracing", () -> pod.err().contains("is tracing process"));
        assertThat(Prometheus.scrape(address).series("dowse_events_lost_total")).isNotEmpty();
        ProcessHandle.of(pod.pid()).orElseThrow().children().forEach(ProcessHandle::destroy);
        pod.succeeds();
    }
}
