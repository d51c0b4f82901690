package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The fields of --context, beside what the system says. */
class ContextTest extends EndToEnd {
    @Test
    void idsAndPriorityAreThoseOfTheThread() throws Exception {
        Job target = start(
                        "nice",
                        "-n",
                        7,
                        "setpriv",
                        "--reuid=65534",
                        "--regid=65533",
                        "--clear-groups",
                        fixture("workers"),
                        "once",
                        3,
                        "wait")
                .ready(1);
        int nice = Integer.parseInt(target.proc("stat").split(" ", -1)[18]);
        Trace trace = attached(
                        target, List.of("--context", "ppid,uid,gid,nice,vpid,vtid", "-e", "write,call:workers:work"))
                .trace();

        assertThat(trace.lines().stream().filter(line -> line.has("ret")))
                .hasSize(4)
                .extracting(event -> event.get("context"))
                .containsOnly(Trace.json(Map.of(
                        "ppid",
                        ProcessHandle.current().pid(),
                        "uid",
                        65534,
                        "gid",
                        65533,
                        "nice",
                        nice,
                        "vpid",
                        target.pid(),
                        "vtid",
                        target.pid())));
    }

    @Test
    void innerIdsAreThoseThatTheProcessSees() throws Exception {
        Trace trace = trace("--context", "vpid", "-e", "getppid", "unshare", "--pid", "--fork", fixture("loop"), 1)
                .whole();
        assertThat(trace.all("syscall")).singleElement().satisfies(call -> {
            assertThat(call.at("/context/vpid").asInt()).isEqualTo(1);
            assertThat(call.get("pid").asInt()).isGreaterThan(1);
        });
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void aThreadsCounterCountsItsOwnFaults() throws Exception {
        String program =
                "import mmap, os; m = mmap.mmap(-1, 500 << 12); os.getppid()\nfor i in range(500): m[i << 12] = 1\nos.getppid()";
        start(
                        DOWSE,
                        "record",
                        "-o",
                        "r",
                        "--context",
                        "perf:thread:page-faults,perf:cpu:page-faults",
                        "-e",
                        "getppid",
                        "/usr/bin/python3",
                        "-ISc",
                        program)
                .succeeds();
        List<Long> counts =
                start(DOWSE, "report", "--format", "json", "r").succeeds().trace().whole().all("syscall").stream()
                        .map(call -> call.get("context")
                                .get("perf_thread_page_faults")
                                .asLong())
                        .toList();
        assertThat(counts).hasSize(2);
        assertThat(counts.getLast() - counts.getFirst()).isBetween(500L, 520L);
    }
}
