package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Profile;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** --inside keeps what happens during the chosen calls, and nothing else. */
@Isolated
class InsideTest extends EndToEnd {
    private static final String WAITS = fixture("waits");
    private static final String PARKING = fixture("parking");

    @ParameterizedTest
    @ValueSource(strings = {"safe", "trampoline"})
    void callsThatReturnJumpAwayOrEndInALibrary(String returns) throws Exception {
        Trace trace = trace("--inside", WAITS + ":gate_*", "--returns", returns, "-e", "dup,close", WAITS, "gates")
                .whole();
        assertThat(trace.all("syscall", "dup"))
                .hasSize(9)
                .allMatch(call -> call.at("/args/fildes").asInt() == 1);
        assertThat(trace.all("syscall", "close")).hasSize(6);
        assertThat(trace.all("call")).isEmpty();
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void aFilterChoosesAmongTheCallsAndProbesAreKeptInsideToo() throws Exception {
        Trace trace = trace(
                        "--inside",
                        WAITS + ":gate_outer if turn == 1",
                        "--off-cpu-thresh",
                        9,
                        events(WAITS, "call:P:gate_outer", "call:P:gate_inner", "call:P:gate_left", "dup"),
                        WAITS,
                        "gates")
                .whole();
        assertThat(trace.all("call"))
                .map(call -> call.get("name").asText())
                .containsExactly("gate_inner", "gate_outer");
        assertThat(trace.values("turn")).map(JsonNode::asInt).containsExactly(1);
        assertThat(trace.all("syscall")).hasSize(1);
        assertThat(trace.all("offcpu"))
                .filteredOn(wait -> wait.path("syscall").asText().equals("clock_nanosleep")
                        && wait.get("state").asText().equals("sleeping"))
                .hasSize(2);
    }

    @Test
    void timeGoesToTheInnermostCall() throws Exception {
        Profile profile = Profile.of(profile("--inside", WAITS + ":gate_*", WAITS, "gates")
                .succeeds()
                .out());
        Profile sleeps = profile.where("/syscall", "clock_nanosleep").blocked();
        assertThat(sleeps.count()).isEqualTo(6);
        assertThat(sleeps.where("/inside", "gate_inner").under("gate_inner").count())
                .isEqualTo(3);
        assertThat(sleeps.where("/inside", "gate_outer").count()).isEqualTo(3);
        assertThat(profile.where("/inside", "gate_.*").rows()).isEqualTo(profile.rows());
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void aGoroutinesTimeAddsUpToItsCallsWhereverItIsSpent() throws Exception {
        Profile profile = Profile.ofGoroutines(profile("--inside", PARKING + ":main.handle", PARKING)
                .succeeds()
                .out());
        assertThat(profile.nanos()).isCloseTo(Long.parseLong(Job.read(folder.resolve("nanos"))), withinPercentage(5));
        Profile blocked = profile.blocked();
        assertThat(blocked.under("main.hold").under("time.Sleep").count()).isEqualTo(20);
        assertThat(blocked.under("main.nap")
                        .where("/syscall", "clock_nanosleep")
                        .count())
                .isGreaterThanOrEqualTo(20);
        assertThat(blocked.under("main.hold").under("sync.(*Mutex).Lock").nanos())
                .isGreaterThan(profile.nanos() / 2);
    }

    @Test
    void oneThatNeverGoesOnCountsUntilItsProcessEnds() throws Exception {
        Job profiler = profile("--inside", PARKING + ":main.handle", PARKING, "stuck");
        Profile profile = Profile.ofGoroutines(profiler.go().succeeds().out().replace("ready\n", ""));
        assertThat(profile.blocked().under("sync.(*Mutex).Lock").nanos()).isGreaterThan(profile.nanos() / 2);
    }

    @Test
    void redisSavesOnTheCpuAndSleepsOffIt() throws Exception {
        Job server = start(
                "redis-server",
                "--port",
                0,
                "--unixsocket",
                folder + "/redis.sock",
                "--save",
                "",
                "--enable-debug-command",
                "yes");
        server.until("listening", () -> Files.exists(folder.resolve("redis.sock")));
        List<String> client = List.of("redis-cli", "-s", "redis.sock");
        start(client, "debug", "populate", 400_000).succeeds();
        Job profiler =
                profile("-p", server.pid(), "--inside", "redis-server:*Command").tracing();
        start(client, "save").succeeds();
        start(client, "debug", "sleep", 0.3).succeeds();
        Profile profile = Profile.of(profiler.signal("INT").succeeds().out());

        Profile save = profile.where("/inside", "saveCommand");
        assertThat(save.where("/state", "running").under("rdbSave").count()).isPositive();
        if (!Files.getFileStore(folder).type().equals("tmpfs")) {
            assertThat(save.where("/syscall", "f(data)?sync")
                            .where("/awaited", ".*\\.rdb")
                            .count())
                    .isPositive();
        }
        Profile sleep = profile.where("/inside", "debugCommand");
        assertThat(sleep.where("/syscall", "clock_nanosleep").nanos()).isGreaterThan(290_000_000);
        assertThat(profile.where("/syscall", "epoll_wait").rows()).isEmpty();
    }
}
