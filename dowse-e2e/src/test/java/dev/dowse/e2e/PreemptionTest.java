package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Threads that take a CPU from each other in the middle of dowse's programs. A fault here can hang the kernel. */
@Tag(Runner.NEWEST_KERNEL)
class PreemptionTest extends EndToEnd {
    private static final String CROWD = fixture("crowd");
    private static final String SYSCALL_GAP = "the kernel skipped a hook for syscalls";

    private record Crowded(Trace trace, long made, String messages) {}

    @BeforeEach
    void onlyInAGuest() {
        assertThat(System.getenv("DOWSE_GUEST")).isNotNull();
    }

    private Crowded crowded(List<String> options, String mode, int rounds) throws Exception {
        return ended(dowse("-o", "trace.json", options, "--", CROWD, mode, rounds));
    }

    private Crowded ended(Job tracer) {
        long made = made(tracer.succeeds());
        return new Crowded(Trace.of(Job.read(folder.resolve("trace.json"))), made, tracer.err());
    }

    private static long made(Job job) {
        return Long.parseLong(job.out().replaceAll("(?s).*made (\\d+).*", "$1"));
    }

    /** As for a user who may not read tracefs. */
    private void useRawHooks() {
        environment.put("DOWSE_DISABLE", "perf_hooks");
    }

    private static List<String> reasons(Trace trace) {
        return trace.all("lost").stream()
                .map(lost -> lost.get("reason").asText())
                .toList();
    }

    private static void assertEachHasItsOwnResult(List<JsonNode> calls) {
        assertThat(calls.stream().map(call -> call.get("ret").asLong()).distinct())
                .singleElement()
                .matches(parent -> parent > 0);
    }

    @Test
    @Tag(Runner.QUICK)
    void eachCallHasItsOwnThreadsValues() throws Exception {
        Crowded run = crowded(List.of("-e", "call:" + CROWD + ":carry(id, *again)"), "calls", 1500);
        List<JsonNode> calls = run.trace().whole().all("call");
        assertThat(calls.size()).isEqualTo(run.made());
        assertThat(calls)
                .allSatisfy(call -> assertThat(List.of(
                                call.get("args").get("id"), call.get("args").get("*again"), call.get("ret")))
                        .containsOnly(call.get("tid")));
    }

    @Test
    @Tag(Runner.QUICK)
    void everySyscallIsThereWithItsOwnResult() throws Exception {
        Crowded run = crowded(List.of("-e", "getppid"), "syscalls", 500);
        List<JsonNode> calls = run.trace().whole().all("syscall");
        assertThat(calls.size()).isEqualTo(run.made());
        assertEachHasItsOwnResult(calls);
    }

    @Test
    void dowsesOwnUseOfMapsMakesTheKernelSkipNothing() throws Exception {
        Crowded run = crowded(List.of("-s", "--interval", "100ms", "-e", "getppid"), "syscalls", 2000);
        assertThat(run.trace().whole().delivered()).isEqualTo(run.made());
    }

    @Test
    void everyHitOfASyscallsTracepointIsThere() throws Exception {
        String program = "tracepoint:syscalls:sys_enter_getppid { @entries = count(); }"
                + " tracepoint:syscalls:sys_exit_getppid /args->ret > 0/ { @exits = count(); }";
        Job script = start(DOWSE, "script", "-e", program, "-c", CROWD + " syscalls 1500")
                .succeeds();
        assertThat(script.out().lines()).contains("@entries: " + made(script), "@exits: " + made(script));
        assertThat(script.err()).doesNotContain("skipped");
    }

    @Test
    @Tag(Runner.QUICK)
    void skipsOfRawHooksAreShownAmongTheEventsAndPairNothingWrongly() throws Exception {
        useRawHooks();
        Crowded run = crowded(List.of("-e", "getppid"), "syscalls", 1000);
        Trace trace = run.trace();
        assertEachHasItsOwnResult(trace.all("syscall"));
        assertThat(trace.delivered() + trace.lost()).isLessThanOrEqualTo(run.made());

        int lastCall = trace.lines().lastIndexOf(trace.all("syscall").getLast());
        assertThat(reasons(new Trace(trace.lines().subList(0, lastCall)))).anyMatch(why -> why.startsWith(SYSCALL_GAP));
        assertThat(trace.lines().getLast().get("gaps").asInt()).isPositive();
        assertThat(run.messages()).contains(" gap").doesNotContain(" 0 lost");
    }

    @Test
    void everyExitIsThere() throws Exception {
        Crowded run = crowded(List.of("-f", "-e", "getppid"), "exits", 1500);
        assertThat(run.trace().whole().all("fork").size()).isEqualTo(run.made());
        assertThat(run.trace().all("exit").size()).isEqualTo(run.made() + 1);
    }

    @Test
    void aTraceEndsWithItsLastProcessThoughExitsWereSkipped() throws Exception {
        useRawHooks();
        Crowded run = crowded(List.of("-f", "-e", "getppid"), "exits", 3000);
        assertThat(run.trace().all("fork").size()).isEqualTo(run.made());
        assertThat(run.trace().all("exit").size()).isLessThanOrEqualTo((int) run.made());
        assertThat(reasons(run.trace())).anyMatch(why -> why.contains("forks, execs or exits"));
    }

    @Test
    void aThreadThatEndedUnseenIsNotShownInItsLastSyscall() throws Exception {
        useRawHooks();
        Crowded run = crowded(List.of("-f", "-e", "getppid"), "zombies", 3000);
        assertThat(reasons(run.trace())).anyMatch(why -> why.contains("forks, execs or exits"));
        assertThat(run.trace().all("syscall")).isNotEmpty().noneMatch(call -> call.has("unfinished"));
    }

    @Test
    void codeThatWasMappedDuringASkipHasItsNames() throws Exception {
        useRawHooks();
        Job tracer = dowse("-o", "trace.json", "--stack", "-e", "getpgrp", "--", CROWD, "mappings", 200)
                .ready(1);
        tracer.until("decoded", () -> Job.read(folder.resolve("trace.json")).split("getpgrp", -1).length > 200);
        Crowded run = ended(tracer.go());
        assertThat(Stack.of(run.trace().all("syscall")))
                .hasSize(200)
                .allSatisfy(stack -> assertThat(stack.outline()).isEqualTo("in_a_copy main _start"));
        assertThat(reasons(run.trace())).anyMatch(why -> why.startsWith(SYSCALL_GAP));
    }

    @Test
    void doctorNamesTheHazards() throws Exception {
        assertThat(start(DOWSE, "doctor").succeeds().out())
                .containsPattern("ok +BPF stacks +this kernel shares")
                .containsPattern("ok +unskipped hooks +this kernel skips");
        useRawHooks();
        assertThat(start(DOWSE, "doctor").succeeds().out())
                .containsPattern("missing +unskipped hooks +this kernel skips");
    }
}
