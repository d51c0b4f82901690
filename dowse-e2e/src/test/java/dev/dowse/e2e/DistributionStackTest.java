package dev.dowse.e2e;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summarizingLong;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Debian's programs have no frame pointers, and at least 99.9% of their stacks reach the outermost frame. */
class DistributionStackTest extends EndToEnd {
    private static final List<String> EVENTS = List.of(
            "-s", "--stack", "--buffer-size", "256M", "-e", "trace=all", "-e", "fault:all", "-e", "uprobe:libc:malloc");

    private static void nearlyAllAreWhole(String program, Trace trace) {
        Map<String, Long> ends = new TreeMap<>();
        trace.all("summary").forEach(row -> {
            Stack stack = Stack.of(row);
            String end =
                    stack.frames().isEmpty() ? "nothing" : stack.functions().getLast();
            ends.merge(
                    stack.cut().isEmpty() ? end : end + " <cut: " + stack.cut() + ">",
                    row.get("count").asLong(),
                    Long::sum);
        });
        long all = ends.values().stream().mapToLong(Long::longValue).sum();
        long whole = ends.entrySet().stream()
                .filter(end -> !end.getKey().matches("nothing.*|.*<cut: .*"))
                .mapToLong(Map.Entry::getValue)
                .sum();
        System.out.printf(
                "%s: %d of %d stacks are whole, %d lost; they end in %s%n", program, whole, all, trace.lost(), ends);
        assertThat(all).isGreaterThan(5000);
        assertThat(whole * 1000).as("%s", ends).isGreaterThanOrEqualTo(all * 999);
        List<String> outermost =
                ends.keySet().stream().filter(end -> !end.contains("<cut: ")).toList();
        assertThat(outermost)
                .allMatch(end -> end.matches("_start|_dl_start_user|\\w*clone3?|(bash|ld-linux.*)\\+0x.*"));
        // An entry point without a name is a few instructions long. Which of them fault depends on where the stack is.
        Map<String, LongSummaryStatistics> unnamed = outermost.stream()
                .filter(end -> end.contains("+0x"))
                .map(end -> end.split("\\+0x"))
                .collect(groupingBy(place -> place[0], summarizingLong(place -> Long.parseLong(place[1], 16))));
        assertThat(unnamed)
                .allSatisfy((file, offsets) ->
                        assertThat(offsets.getMax() - offsets.getMin()).isLessThan(64));
    }

    @Test
    void redis() throws Exception {
        Job tracer = dowse(
                "-o",
                "trace.json",
                EVENTS,
                "--",
                "redis-server",
                "--port",
                0,
                "--unixsocket",
                folder + "/redis.sock",
                "--save",
                "");
        tracer.until("listening", () -> Files.exists(folder.resolve("redis.sock")));
        start("redis-benchmark", "-s", "redis.sock", "-t", "set,get,lpush,lrange_100,sadd,zadd", "-n", 2000, "-q")
                .succeeds();
        start("redis-cli", "-s", "redis.sock", "eval", "return redis.call('get', 'key')", 0)
                .succeeds();
        // Saving would compress, in a function whose frame alone is larger than what is copied.
        start("redis-cli", "-s", "redis.sock", "shutdown", "nosave").succeeds();
        tracer.succeeds();
        nearlyAllAreWhole("redis-server", Trace.of(Job.read(folder.resolve("trace.json"))));
    }

    /** A copy is sent as its changes from an earlier one, and the tracer has missed some of those. */
    @Test
    void newProcessesStacksAreWholeAfterALoss() throws Exception {
        String script = "for round in 1 2; do echo ready; read _; for i in $(seq 40); do /bin/true; done; done";
        Job target = start("sh", "-c", script).ready(1);
        Job tracer = attach("-f", "-p", target.pid(), "--stack", "--buffer-size", "128K")
                .signal("STOP");
        target.go().ready(2);
        tracer.signal("CONT").until("reported the loss", () -> tracer.out().contains("\"lost\""));
        target.go().succeeds();
        Trace trace = tracer.succeeds().trace();

        List<JsonNode> later = trace.lines().stream()
                .dropWhile(line -> !line.path("kind").asText().equals("lost"))
                .filter(line -> line.path("comm").asText().equals("true")
                        && line.path("name").asText().equals("openat"))
                .toList();
        assertThat(Stack.of(later)).isNotEmpty().allSatisfy(stack -> {
            assertThat(stack.cut()).isEmpty();
            assertThat(stack.functions()).contains("_dl_map_object", "dl_main", "_dl_start");
        });
    }

    @Test
    @Tag(Runner.THOROUGH)
    void python() throws Exception {
        String script = """
                import asyncio, concurrent.futures, decimal, hashlib, json, os, zlib
                def work(n):
                    os.stat('.')
                    return hashlib.sha256(zlib.compress(json.dumps(list(range(n))).encode())).hexdigest()
                with concurrent.futures.ThreadPoolExecutor(4) as pool:
                    list(pool.map(work, range(500)))
                asyncio.run(asyncio.sleep(0))
                """;
        nearlyAllAreWhole("python3", trace(EVENTS, "--", "/usr/bin/python3", "-I", "-c", script));
    }

    @Test
    @Tag(Runner.THOROUGH)
    void bash() throws Exception {
        String script = """
                trap 'caught=1' USR1
                down() { if (($1)); then down $(($1 - 1)); else echo "$i" >file; read -r line <file; fi; }
                for i in {1..50}; do down 5; word=$(echo "$i" | { read -r n; echo "$n"; }); kill -USR1 $$; done
                """;
        nearlyAllAreWhole("bash", trace(EVENTS, "--", "/bin/bash", "-c", script));
    }
}
