package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Summaries and sampling. */
class SummaryTest extends EndToEnd {
    private static final String LOOP = fixture("loop");

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void theKernelsFiguresAreThoseOfTheEvents() throws Exception {
        Trace trace = trace("-S", "-e", "all,call:libc:malloc", "ls", "-l", "/").whole();
        assertThat(trace.all("summary")).hasSizeGreaterThan(15);
        for (JsonNode row : trace.all("summary")) {
            List<JsonNode> events = trace.all(
                    row.has("object") ? "call" : "syscall", row.get("name").asText());
            long[] times = events.stream()
                    .filter(e -> e.has("duration_ns"))
                    .mapToLong(e -> e.get("duration_ns").asLong())
                    .sorted()
                    .toArray();
            assertThat(row.get("count").asInt()).isEqualTo(events.size());
            assertThat(row.at("/errnos/ENOENT").asLong())
                    .isEqualTo(events.stream()
                            .filter(e -> e.path("errno").asText().equals("ENOENT"))
                            .count());
            assertThat(row.get("errors").asLong())
                    .isEqualTo(events.stream().filter(e -> e.has("errno")).count());
            assertThat(row.get("total_ns").asLong())
                    .isEqualTo(LongStream.of(times).sum());
            if (times.length > 0) {
                assertThat(List.of(row.get("min_ns").asLong(), row.get("max_ns").asLong()))
                        .containsExactly(times[0], times[times.length - 1]);
                assertThat(row.get("p50_ns").asDouble() / times[(times.length - 1) / 2])
                        .isBetween(1 / 1.125, 1.125);
                assertThat(row.get("p99_ns").asDouble() / times[times.length - times.length / 100 - 1])
                        .isBetween(1 / 1.125, 1.125);
            }
        }
    }

    @Test
    void aSummaryAloneSendsNoEvents() throws Exception {
        Trace trace = trace("-s", "-e", "getppid", LOOP, 2_000_000).whole();
        assertThat(trace.lines()).hasSize(3);
        assertThat(trace.all("summary", "getppid").getFirst().get("count").asInt())
                .isEqualTo(2_000_000);
    }

    @Test
    void byThreadAndByProcess() throws Exception {
        Trace threads = trace("-s", "--by", "tid", "-e", "call:workers:work", fixture("workers"), "threads", 50);
        assertThat(threads.countBy("tid", "summary")).hasSize(4);
        assertThat(threads.all("summary")).allMatch(row -> row.get("count").asInt() == 100);
        Trace processes =
                trace("-s", "--by", "pid", "-e", "getppid", "--comm", "loop", "sh", "-c", LOOP + " 3; " + LOOP + " 4");
        assertThat(processes.all("summary"))
                .extracting(row -> row.get("comm").asText() + row.get("count"))
                .containsExactlyInAnyOrder("loop3", "loop4");
    }

    @Test
    void intervalsAddUpToTheWhole() throws Exception {
        Trace trace = trace("-s", "--interval", "100ms", "-e", "getppid", LOOP, 50_000, 20)
                .whole();
        assertThat(trace.all("interval")).hasSizeGreaterThan(2);
        assertThat(trace.all("interval").stream()
                        .mapToInt(row -> row.get("count").asInt())
                        .sum())
                .isEqualTo(50_000);
        assertThat(trace.all("summary"))
                .singleElement()
                .matches(row -> row.get("count").asInt() == 50_000);
    }

    @Test
    void samplingAdmitsOneCallOnEachCpuInEachPeriodAndTheSummaryCountsAll() throws Exception {
        Trace trace = trace("-S", "--syscall-period", "2.5", "-e", "getppid", LOOP, 20_000, 10)
                .whole();
        assertThat(trace.lines().getFirst().get("syscall_period_ns").asInt()).isEqualTo(2_500_000);
        assertThat(trace.all("summary").getFirst().get("count").asInt()).isEqualTo(20_000);
        assertThat(trace.all("syscall")).hasSizeGreaterThan(10).allMatch(call -> call.has("duration_ns"));
        Map<Integer, Long> last = new HashMap<>();
        for (JsonNode call : trace.all("syscall")) {
            long time = call.get("time_ns").asLong();
            assertThat(time - last.getOrDefault(call.get("cpu").asInt(), 0L)).isGreaterThanOrEqualTo(2_500_000);
            last.put(call.get("cpu").asInt(), time);
        }
    }

    @Test
    void anAdmittedCallGetsItsExitOnAnotherCpuAndNoOtherDoes() throws Exception {
        String hop = """
                import os
                cpus = sorted(os.sched_getaffinity(0))
                for i in range(3000): os.sched_setaffinity(0, [cpus[i % 2]])
                """;
        Trace trace = trace("--syscall-period", "1h", "-e", "sched_setaffinity", "/usr/bin/python3", "-c", hop)
                .whole();
        assertThat(trace.countBy("cpu", "syscall").values())
                .hasSizeGreaterThanOrEqualTo(2)
                .containsOnly(1L);
        assertThat(trace.all("syscall")).allMatch(call -> call.get("ret").asInt(-1) == 0 && call.has("duration_ns"));
    }
}
