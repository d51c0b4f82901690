package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Remains;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Delivered plus lost equals what happened. */
class LossTest extends EndToEnd {
    private static final String WORKERS = fixture("workers");

    private static Job stopped(Job tracer) throws Exception {
        return tracer.signal("STOP")
                .until("stopped", () -> tracer.proc("status").contains("State:\tT"));
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void aLossIsCountedAndShownWhereItHappened() throws Exception {
        int calls = 300;
        Job target = start(WORKERS, "threads", calls, "wait").ready(1);
        Job tracer = stopped(attach("-p", target.pid(), "--buffer-size", "64K", "-e", "call:workers:work"));
        target.go().ready(2);
        tracer.signal("CONT").until("caught up", () -> tracer.out().contains("\"lost\""));
        target.go();

        Trace trace = tracer.succeeds().trace();
        assertThat(trace.delivered() + trace.lost()).isEqualTo(2L * 4 * calls);
        int at = trace.lines().indexOf(trace.all("lost").getFirst());
        Trace before = new Trace(trace.lines().subList(0, at));
        assertThat(before.all("call").size()
                        + trace.lines().get(at).get("count").asInt())
                .isEqualTo(4 * calls);
    }

    @Test
    void aStalledOutputLosesEventsAndHoldsUpNobody() throws Exception {
        int count = 300_000;
        String pipeline = DOWSE + " trace -o - --buffer-size 256K -e getppid sh -c 'exec >/dev/null; " + fixture("loop")
                + " " + count + "; touch finished' | (until test -e finished; do sleep 0.1; done; cat)";
        String text = start("sh", "-c", pipeline).succeeds().out();
        long shown = text.lines()
                .filter(line -> line.contains(" loop/") && line.contains("getppid"))
                .count();
        long lost = Pattern.compile("LOST (\\d+) event")
                .matcher(text)
                .results()
                .mapToLong(m -> Long.parseLong(m.group(1)))
                .sum();
        assertThat(lost).isPositive();
        assertThat(shown + lost).isEqualTo(count);
        assertThat(text).endsWith(" delivered, " + lost + " lost\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"text", "json"})
    void aSummaryBesideEventsAccountsForAll(String format) throws Exception {
        Job target = start(WORKERS, "once", 5000, "wait").ready(1);
        Job tracer = dowse(
                        "-o",
                        "-",
                        "--format",
                        format,
                        "-S",
                        "-p",
                        target.pid(),
                        "--buffer-size",
                        "64K",
                        "-e",
                        "call:workers:work")
                .tracing();
        stopped(tracer);
        target.go().succeeds();
        String out = tracer.signal("CONT").succeeds().out();
        Matcher totals =
                Pattern.compile("(\\d+) \\w+ delivered, ([1-9]\\d*) lost").matcher(tracer.err() + out);
        assertThat(totals.find()).as(tracer.err()).isTrue();
        long delivered = Long.parseLong(totals.group(1));
        assertThat(delivered + Long.parseLong(totals.group(2))).isEqualTo(5000);
        assertThat(out).containsPattern("work\\W.*\\b" + delivered + "\\b");
    }

    @Test
    @Tag(Runner.THOROUGH)
    void aSummaryWithMoreRowsThanItsTableHolds() throws Exception {
        String program = ownCopy(fixture("many"));
        Job target = start("sh", "-c", "echo ready; read _; for i in $(seq 60); do $0 >/dev/null; done", program)
                .ready(1);
        Job tracer = stopped(attach("-s", "--by", "pid", "-f", "-p", target.pid(), events(program, "uprobe:P:step_*")));
        target.go().succeeds();
        Trace trace = tracer.signal("CONT").succeeds().trace();
        assertThat(trace.all("lost"))
                .anyMatch(loss -> loss.get("reason").asText().contains("summary"));
        assertThat(trace.delivered() + trace.lost())
                .isEqualTo(60 * start(program).succeeds().out().lines().count());
    }

    @Test
    @Tag(Runner.THOROUGH)
    void aReaderThatNeverReadsCostsNoMoreMemoryWithTime() throws Exception {
        start("mkfifo", "fifo").succeeds();
        start("sh", "-c", "exec sleep 1000 <fifo");
        Job target = start("sh", "-c", "while echo ready && read _; do \"$0\" 1000000; done", fixture("loop"))
                .ready(1);
        Job tracer = dowse("-o", "fifo", "--buffer-size", "1M", "-f", "-p", target.pid(), "-e", "getppid")
                .tracing();
        target.go().go().ready(3);
        long full = Remains.residentMegabytes(tracer);
        // These would take 300 MB.
        target.go().go().go().ready(6);
        assertThat(Remains.residentMegabytes(tracer)).isLessThan(full + 50);
    }

    @Test
    void returnsThatAreTooDeepForTheKernelAreAccountedFor() throws Exception {
        Trace returns = trace("--returns", "trampoline", "-e", "uretprobe:workers:descend", WORKERS, "recursion", 100);
        assertThat(List.of(returns.delivered(), returns.lost())).containsExactly(64L, 36L);
        Trace calls = trace(
                        "--returns", "trampoline", "-e", "call:workers:descend(depth=arg0)", WORKERS, "recursion", 100)
                .whole();
        assertThat(calls.all("call"))
                .hasSize(100)
                .filteredOn(call -> call.has("ret"))
                .hasSize(64)
                .allMatch(call ->
                        call.get("ret").asInt() == call.at("/args/depth").asInt() + 1);
    }

    @Test
    void severalRingsKeepEachThreadsOrder() throws Exception {
        environment.put("DOWSE_RINGS", "2");
        Files.writeString(folder.resolve("hop.py"), """
                import os
                cpus = sorted(os.sched_getaffinity(0))[:2]
                for i in range(5000):
                    os.sched_setaffinity(0, [cpus[i % len(cpus)]])
                    os.umask(i % 512)
                """);
        List<JsonNode> calls =
                trace("-e", "umask", "/usr/bin/python3", "hop.py").whole().all("syscall");
        assertThat(calls).hasSize(5000);
        for (int i = 0; i < calls.size(); i++) {
            assertThat(Integer.parseInt(calls.get(i).at("/args/mask").asText(), 8))
                    .isEqualTo(i % 512);
        }
    }
}
