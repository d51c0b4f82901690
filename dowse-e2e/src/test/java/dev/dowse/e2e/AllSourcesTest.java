package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Servers;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** As many BPF programs and branches as go together, so that each verifier has to take them. */
@Tag(Runner.EVERY_KERNEL)
@Tag(Runner.QUICK)
class AllSourcesTest extends Servers {
    private static final String LOOP = fixture("loop");

    @Test
    void inOneTrace() throws Exception {
        Trace trace = trace(
                        List.of("--stack", "--kernel-stack", "--context", "ppid", "--off-cpu-thresh", "1s", "--wakers"),
                        events(
                                LOOP,
                                "getppid if ret > 0",
                                "openat if startswith(filename, \"/etc/ld.so.c\")",
                                "call:P:main(argc=arg0) if ret == 0",
                                "raw_syscalls:sys_enter if id == 110",
                                "fault:all"),
                        LOOP,
                        5)
                .whole();
        assertThat(trace.all("syscall", "openat")).hasSize(1);
        assertThat(trace.values("argc")).map(JsonNode::asInt).containsExactly(2);
        assertThat(trace.all("fault")).isNotEmpty();
        for (List<JsonNode> events : List.of(trace.all("syscall", "getppid"), trace.all("probe", "sys_enter"))) {
            assertThat(Stack.of(events)).map(Stack::outline).hasSize(5).containsOnly("main _start");
        }
    }

    /** Go's TLS takes the probes' deepest code, and its client reads a response in another thread than it writes in. */
    @Test
    void inRequestsThroughTls() throws Exception {
        Site site = shop("shop-go-stripped");
        Job tracer = attach(
                "-p",
                site.job().pid(),
                "-e",
                "requests",
                "--stack",
                "--context",
                "ppid",
                "--off-cpu-thresh",
                "10s",
                "--inside",
                "http");
        get(List.of(), site.plain() + "/relay");

        Trace trace = stopped(tracer, 5).whole();
        assertThat(outcomes(served(trace))).containsExactlyInAnyOrderElementsOf(site.log());
        assertThat(Stack.of(made(trace)))
                .hasSize(2)
                .allMatch(stack -> stack.functions().contains("crypto/tls.(*Conn).Write"));
    }

    @Test
    void inASearchForLeaks() throws Exception {
        Job search = start(DOWSE, "leaks", "-o", "leaks.json", fixture("leaky-new-g++"));
        search.go().succeeds();
        assertThat(Trace.of(Job.read(folder.resolve("leaks.json"))).all("leak"))
                .map(leak -> leak.get("bytes").asInt())
                .contains(20 * 500, 20 * 192);
    }

    @Test
    void inOneSummaryWithCounters() throws Exception {
        Trace trace = trace(
                        List.of("-S", "--by", "tid", "--returns", "trampoline", "--inside", LOOP + ":main"),
                        List.of("--context", "perf:thread:page-faults"),
                        events(LOOP, "all", "call:P:main", "requests"),
                        LOOP,
                        5)
                .whole();
        assertThat(trace.all("syscall", "getppid")).hasSize(5);
        assertThat(trace.all("syscall", "openat")).isEmpty();
        assertThat(trace.all("summary", "getppid"))
                .map(row -> row.get("count").asInt())
                .containsExactly(5);
    }
}
