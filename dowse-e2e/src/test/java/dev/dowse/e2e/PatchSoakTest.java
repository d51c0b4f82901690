package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Patches;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Targets under load outlive tracers that are killed at any moment of patching, tracing and removing. */
@Tag(Runner.SOAK)
class PatchSoakTest extends EndToEnd {
    private static final int ROUNDS = 200;

    /** The load never ends, and would take the processors from the tracers. */
    private static final List<String> YIELDING = List.of("nice", "-n", "10");

    private final Random random = new Random();

    /**
     * Most of a short trace is planning, in which a kill shows nothing. So the moment is counted from the first, second or
     * third time that the target is stopped: to remove the last tracer's patches, to place new ones, or to remove those.
     */
    private void kill(Job target, List<?> options, int longestStopMillis) throws Exception {
        Job tracer = dowse("--patch", "-p", target.pid(), "--time", "200ms", "-o", "/dev/null", options);
        boolean wasHeld = false;
        for (int stops = 1 + random.nextInt(3); stops > 0 && tracer.isAlive(); LockSupport.parkNanos(1_000_000)) {
            boolean isHeld = !target.proc("status").contains("TracerPid:\t0");
            stops -= isHeld && !wasHeld ? 1 : 0;
            wasHeld = isHeld;
        }
        LockSupport.parkNanos(random.nextLong(longestStopMillis * 1_000_000L));
        tracer.handle().destroyForcibly();
        assertThat(tracer.ended().err()).doesNotContain("all probes");
        assertThat(target.isAlive()).as(target.err() + target.out()).isTrue();
    }

    @Test
    void allFunctionsOfRedis() throws Exception {
        Job server = start(YIELDING, "redis-server", "--port", 0, "--unixsocket", folder + "/redis.sock", "--save", "");
        server.until("listening", () -> Files.exists(folder.resolve("redis.sock")));
        Job load = start(
                YIELDING,
                "redis-benchmark",
                "-s",
                "redis.sock",
                "-t",
                "set,get,incr,sadd,hset,zadd",
                "-n",
                2000,
                "-c",
                4,
                "-l",
                "-q");
        List<String> everything = List.of("-e", "call:redis-server:*");
        for (int round = 0; round < ROUNDS; round++) {
            kill(server, List.of(round % 2 == 0 ? "-s" : "--graph", everything), 250);
        }
        assertThat(load.isAlive()).as(load.err()).isTrue();
        load.close();

        Job tracer = attach("--patch", "-s", "-p", server.pid(), everything);
        start("redis-benchmark", "-s", "redis.sock", "-t", "lpush", "-n", 5000, "-q")
                .succeeds();
        Trace trace = tracer.signal("INT").succeeds().trace().whole();
        assertThat(trace.all("summary", "lpushCommand").getFirst().get("count").asInt())
                .isEqualTo(5000);
        assertThat(Patches.in(server)).noneMatch(left -> left.contains("/"));
    }

    @Test
    void threadsThatCheckTheirResultsUnderSignals() throws Exception {
        Job target = start(YIELDING, fixture("patched"), "threads", 0).ready(1);
        List<String> everything = List.of("-s", "-e", "call:patched:*");
        for (int round = 0; round < ROUNDS; round++) {
            kill(target, everything, 60);
        }
        dowse("--patch", "-p", target.pid(), "--time", "100ms", everything).succeeds();
        assertThat(Patches.in(target)).noneMatch(left -> left.contains("/"));
        target.go().succeeds();
    }
}
