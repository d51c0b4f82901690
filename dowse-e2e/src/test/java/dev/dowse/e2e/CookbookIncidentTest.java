package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The cookbook's recipes for stacks, locks, leaks, stalls, top and diff. */
class CookbookIncidentTest extends Cookbook {
    private static final int CLOCK_NANOSLEEP = 230;

    /** KEYS spends its time in these two, in shares that depend on the CPU's caches. */
    private static final String KEYS = "(keysCommand|dictNext)";

    @Test
    void whatIsEveryThreadDoing() throws Exception {
        Job redis = redis();
        start("redis-cli", "-s", "redis.sock", "debug", "sleep", 1000);
        redis.until("asleep", () -> redis.proc("syscall").startsWith(CLOCK_NANOSLEEP + " "));
        environment.put("PID", Integer.toString(redis.pid()));
        assertThat(recipe().succeeds().out())
                .containsPattern("\\Aredis-server/" + redis.pid() + ": in sleep.*\n(.*nanosleep.*\n)+ +debugCommand ")
                .containsPattern("\n3 threads \\(bio_.*, idle\n")
                .contains("\n" + redis.threadFiles("comm").count() + " threads\n");
    }

    @Test
    @Tag(Runner.THOROUGH)
    void whoHoldsTheGil() throws Exception {
        Job python = start("/usr/bin/python3", incident("reports.py")).ready(1);
        String report = recipe(python).succeeds().out();
        assertThat(report).containsPattern("\\AGIL: .*\n +\\d+%  held by python3/\\d+ in render_report reports\\.py");
        assertThat(all(report, "waited for in (\\w+)")).first().isEqualTo("heartbeat");
        assertThat(report).doesNotContainPattern("held by .* in heartbeat .*, GIL");
    }

    @Test
    @Tag(Runner.THOROUGH)
    void whichFileLockDoesItWaitFor() throws Exception {
        // The backup keeps its lock until the kernel lists a waiter for it. Nobody waits for the other lock.
        Files.writeString(folder.resolve("Makefile"), """
                all: backup report rotate
                backup: ; @flock db.lock sh -c 'echo $$PPID >holder; \\
                    until grep -q -- "-> .*:$$(stat -c %i db.lock) " /proc/locks; do sleep 0.01; done; sleep 0.5'
                report: ; @until test -s holder; do sleep 0.01; done; flock db.lock true
                rotate: ; @flock log.lock sleep 1
                """);
        String report = recipe().succeeds().err();
        String holder = Job.read(folder.resolve("holder")).strip();
        assertThat(report)
                .containsPattern("/db\\.lock \\(file lock\\): .* in 1 wait\n +\\d+%  held by flock/" + holder + " ")
                .contains("\n1 contended lock in ")
                .doesNotContain("log.lock");
    }

    /** Each has a value of 1,000 bytes. */
    private void storeSessions(int count) throws IOException {
        start("sh", "-c", "seq -f 'set session:%g " + "x".repeat(1000) + "' " + count + " | redis-cli -s redis.sock")
                .succeeds();
    }

    @Test
    void whatLeaks() throws Exception {
        Job dowse = recipe(redis());
        // The same stack allocates twice as much for a key that is deleted.
        ask("-r", 1000, "set", "cache", "x".repeat(2000));
        ask("del", "cache");
        storeSessions(1000);
        assertThat(interrupted(dowse))
                .containsPattern("Not freed in .*\n +982 KB  _sdsnewlen: 1000 blocks .*\n +< createStringObject ")
                .containsPattern("dictAddRaw: 1000 blocks .*\n +< dbAdd < setKey ");
    }

    @Test
    @Tag(Runner.THOROUGH)
    void howFastDoesItGrow() throws Exception {
        Job dowse = recipe(redis());
        storeSessions(20_000);
        dowse.until("showed an interval", () -> dowse.out().contains("Not freed so far"));
        String first = "Not freed in .*: about .*\n.* MB  _sdsnewlen: about (\\d+) blocks .*\n +< createStr";
        // About 300 blocks are sampled, so these bounds are six standard deviations away.
        assertThat(all(interrupted(dowse), first))
                .map(Integer::parseInt)
                .singleElement()
                .satisfies(blocks -> assertThat(blocks).isBetween(13_000, 27_000));
    }

    @Test
    void whatStallsTheServer() throws Exception {
        Job dowse = recipe(redis());
        ask("-r", 100, "ping");
        ask("-r", 3, "-i", 0.1, "debug", "sleep", 0.2);
        // A busy machine can add stalls of its own, by keeping Redis from a CPU.
        assertThat(all(interrupted(dowse), "redis-server/\\d+ stall\n.*%  (.*)"))
                .filteredOn(cause -> !cause.contains("waiting for a CPU") || cause.startsWith("debugCommand, sleep"))
                .hasSize(3)
                .allMatch(cause -> cause.startsWith("debugCommand, sleep"));
    }

    private Job fullRedis() throws IOException {
        Job redis = redis();
        ask("debug", "populate", 200_000);
        return redis;
    }

    @Test
    @Tag(Runner.THOROUGH)
    void whatIsItBusyWithNow() throws Exception {
        Job redis = fullRedis();
        Job client = start("redis-cli", "-s", "redis.sock", "-r", -1, "keys", "session:*");
        Job dowse = recipe(redis);
        dowse.until(
                "showed two intervals", () -> all(dowse.out(), "(?m)(  wait)$").size() >= 2);
        assertThat(client.isAlive()).isTrue();
        String shown = interrupted(dowse);
        assertThat(all(shown, "  thread\n.*/(\\d+)").subList(0, 2)).containsOnly(Integer.toString(redis.pid()));
        assertThat(all(shown, "  function\n.*  (\\S+)").subList(0, 2)).allMatch(name -> name.matches(KEYS));
    }

    @Test
    @Tag(Runner.THOROUGH)
    void whatGotSlower() throws Exception {
        Job redis = fullRedis();
        for (String name : List.of("before", "after")) {
            Job recorder = start(DOWSE, "record", "-p", redis.pid(), "--on-cpu", "-o", name)
                    .tracing();
            ask("-r", 1000, "-i", 0.001, "get", "key:1");
            if (name.equals("after")) {
                ask("-r", 30, "keys", "session:*");
            }
            interrupted(recorder);
        }
        assertThat(recipe().succeeds().out()).containsPattern("  name\n +\\+.*  new .* function  " + KEYS + "\n");
    }

    /** The first group of each match. */
    private static List<String> all(String text, String pattern) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
