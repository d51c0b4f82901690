package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.io.File;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Events come from the chosen processes, all their threads, and nobody else. These run alone: beside tests that remove
 * perf events, a held thread's probes are not always bound again in time.
 */
@Isolated
class ScopeTest extends EndToEnd {
    private static final String WORKERS = fixture("workers");
    private static final String WORK = "call:" + WORKERS + ":work(i=arg0)";
    private static final int CALLS = 100;

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void twoCopiesUnderTwoTracersEachGiveTheirOwnCalls() throws Exception {
        Job first = start(WORKERS, "threads", CALLS, "wait").ready(1);
        Job second = start(WORKERS, "threads", 3 * CALLS, "wait").ready(1);
        String probes = "uprobe:workers:work,uretprobe:workers:work," + WORK;
        Job firstTracer = attach("-p", first.pid(), "-e", probes);
        Job secondTracer = attach("-p", second.pid(), "-e", probes);

        first.go();
        second.go().ready(2);
        first.ready(2);
        firstTracer.signal("INT").succeeds();
        first.go().succeeds();
        second.go().succeeds();

        assertOwnCalls(firstTracer.trace(), first, CALLS);
        assertOwnCalls(secondTracer.succeeds().trace(), second, 2 * 3 * CALLS);
    }

    private static void assertOwnCalls(Trace trace, Job target, long eachThread) {
        for (String kind : List.of("probe", "return", "call")) {
            assertThat(trace.whole().countBy("pid", kind)).containsOnlyKeys(target.pid());
            assertThat(trace.countBy("tid", kind).values()).hasSize(4).containsOnly(eachThread);
        }
        assertThat(trace.all("call"))
                .allMatch(call ->
                        call.get("ret").asLong() == 2 * call.at("/args/i").asLong() + 1);
    }

    @Test
    @Tag(Runner.THOROUGH)
    void withPerfEventsToo() throws Exception {
        environment.put("DOWSE_DISABLE", "uprobe_multi");
        twoCopiesUnderTwoTracersEachGiveTheirOwnCalls();
    }

    @Test
    void oneTracerOfTwoProcessesCountsEachReturnOnce() throws Exception {
        environment.put("DOWSE_DISABLE", "uprobe_multi");
        Job first = start(WORKERS, "once", 5, "wait").ready(1);
        Job second = start(WORKERS, "once", 7, "wait").ready(1);
        Job tracer = attach("-p", first.pid() + "," + second.pid(), "-e", "uretprobe:workers:work");
        first.go();
        second.go();
        assertThat(tracer.succeeds().trace().whole().countBy("pid", "return"))
                .isEqualTo(Map.of(first.pid(), 5L, second.pid(), 7L));
    }

    @Test
    void aBystanderGetsNoBreakpoint() throws Exception {
        Job target = start(WORKERS, "threads", CALLS, "wait").ready(1);
        attach("-p", target.pid(), "-e", WORK);
        Job bystander = start(WORKERS, "threads", CALLS, "wait").ready(1);
        // The kernel maps this page into a process at its first return probe.
        assertThat(target.go().ready(2).proc("maps")).contains("[uprobes]");
        assertThat(bystander.go().ready(2).proc("maps")).doesNotContain("[uprobes");
    }

    @Test
    void oneThread() throws Exception {
        Job target = start(WORKERS, "threads", CALLS, "wait").ready(1).go().ready(2);
        int thread = Arrays.stream(new File("/proc/" + target.pid() + "/task").list())
                .mapToInt(Integer::parseInt)
                .filter(tid -> tid != target.pid())
                .findFirst()
                .orElseThrow();
        Job tracer = attach("-t", thread, "-e", WORK, "-e", "futex");
        target.go();
        Trace trace = tracer.succeeds().trace().whole();
        assertThat(trace.countBy("tid", "call")).isEqualTo(Map.of(thread, (long) CALLS));
        assertThat(trace.countBy("tid", "syscall")).containsOnlyKeys(thread);
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void aProcessWhoseMainThreadHasEnded() throws Exception {
        Job target = start(WORKERS, "main-ends-first", CALLS, "wait").ready(1);
        Job tracer = attach("-p", target.pid(), "-e", "call:workers:work");
        target.go();
        assertThat(tracer.succeeds().trace().whole().all("call")).hasSize(CALLS);
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void theMainThreadEndsDuringTheTrace() throws Exception {
        assertThat(trace("-e", WORK, WORKERS, "main-ends-first", CALLS).whole().all("call"))
                .hasSize(CALLS);
    }

    @Test
    void theMainThreadEndsWhileOthersAreCalling() throws Exception {
        Trace trace = trace("-e", "uprobe:workers:work,uretprobe:workers:work", WORKERS, "main-ends-midway", 5 * CALLS);
        assertThat(trace.whole().countBy("tid", "probe").values()).hasSize(4).containsOnly(5L * CALLS);
        assertThat(trace.countBy("tid", "return").values()).hasSize(4).containsOnly(5L * CALLS);
    }

    /** What 6.1 can promise of the same, where the other threads' probes can wait behind the held one. */
    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void orElseTheGapIsReportedAndNoCallComesTwice() throws Exception {
        environment.put("DOWSE_PAUSE_SECONDS", "1");
        Trace trace = trace("-e", "uprobe:workers:work(i=arg0)", WORKERS, "main-ends-midway", 5 * CALLS);
        assertThat(trace.all("probe"))
                .isNotEmpty()
                .extracting(call -> call.get("tid") + " " + call.get("args"))
                .doesNotHaveDuplicates();
        if (trace.all("probe").size() < 4 * 5 * CALLS) {
            assertThat(trace.all("lost"))
                    .singleElement()
                    .matches(gap -> gap.get("reason").asText().contains("the thread that they were bound to ended"));
        }
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void anotherThreadCallsExec() throws Exception {
        Job target = start(WORKERS, "thread-execs", CALLS, "wait").ready(1);
        Job tracer = attach("-p", target.pid(), "-e", WORK, "-e", "execve");
        target.go().succeeds();
        Trace trace = tracer.succeeds().trace().whole();
        assertThat(trace.countBy("tid", "call").values()).hasSize(2).containsOnly((long) CALLS);
        assertThat(trace.all("syscall", "execve"))
                .singleElement()
                .matches(call -> call.get("ret").asInt(-1) == 0);
    }

    @Test
    @Tag(Runner.THOROUGH)
    void theSameThreeWithPerfEvents() throws Exception {
        environment.put("DOWSE_DISABLE", "uprobe_multi");
        aProcessWhoseMainThreadHasEnded();
        anotherThreadCallsExec();
        // Long enough for both bindings to be live while the threads call.
        Trace trace =
                trace("-s", "-e", "uprobe:workers:work,uretprobe:workers:work", WORKERS, "main-ends-midway", 30_000);
        assertThat(trace.whole().all("summary"))
                .hasSize(2)
                .allMatch(row -> row.get("count").asInt() == 4 * 30_000);
    }

    @Test
    void anExecThatCannotBeHeldIsReportedAsAGap() throws Exception {
        environment.put("DOWSE_DISABLE", "pause");
        Trace trace = trace("-e", WORK, WORKERS, "thread-execs", CALLS);
        assertThat(trace.all("lost")).singleElement().satisfies(gap -> {
            assertThat(gap.has("count")).isFalse();
            assertThat(gap.get("reason").asText()).contains("called exec");
        });
    }

    @Test
    void soIsAMainThreadsEndWithPerfEvents() throws Exception {
        environment.put("DOWSE_DISABLE", "pause,uprobe_multi");
        Trace trace = trace("-e", WORK, WORKERS, "main-ends-first", CALLS);
        assertThat(trace.all("lost"))
                .singleElement()
                .matches(gap -> gap.get("reason").asText().contains("the thread that they were bound to ended"));
    }

    @Test
    void aHundredShortLivedChildrenAreFollowed() throws Exception {
        String workers = ownCopy(WORKERS);
        Job target = start(workers, "children", 3, "wait").ready(1);
        Job bystander = start(workers, "children", 5, "wait").ready(1);
        Job tracer = attach("-f", "-p", target.pid(), "-e", WORK.replace(WORKERS, workers));
        bystander.go();
        target.go();
        Trace trace = tracer.succeeds().trace().whole();
        assertThat(trace.countBy("pid", "call").values()).hasSize(101).containsOnly(3L);
        assertThat(trace.all("fork")).hasSize(100);
        assertThat(trace.all("exec")).hasSize(50);
        assertThat(trace.all("exit")).hasSize(101);
    }

    @Test
    void aCommandsChildrenGiveSyscallsButNoCalls() throws Exception {
        Trace trace = trace("-e", WORK, "-e", "exit_group", WORKERS, "children", 3);
        assertThat(trace.whole().countBy("pid", "call").values()).containsExactly(3L);
        assertThat(trace.countBy("pid", "syscall")).hasSize(101);
        assertThat(trace("--no-inherit", "-e", "exit_group", WORKERS, "children", 3)
                        .all("syscall"))
                .hasSize(1);
    }

    @Test
    void aProcessesChildrenAreNotFollowedUnasked() throws Exception {
        Job target = start(WORKERS, "children", 3, "wait").ready(1);
        Job tracer = attach("-p", target.pid(), "-e", "exit_group");
        target.go();
        assertThat(tracer.succeeds().trace().countBy("pid", "syscall")).containsOnlyKeys(target.pid());
    }

    @Test
    void idsAreThoseOfTheTracersPidNamespace() throws Exception {
        Job job = start(
                "unshare",
                "--pid",
                "--fork",
                "--mount-proc",
                DOWSE,
                "trace",
                "--format",
                "json",
                "-e",
                "getpid,call:libc:getpid",
                "sh",
                "-c",
                ": $$");
        Trace trace = job.succeeds().trace().whole();
        assertThat(trace.all("call")).isNotEmpty();
        assertThat(trace.all("syscall"))
                .isNotEmpty()
                .allMatch(call -> call.get("pid").equals(call.get("ret")));
    }
}
