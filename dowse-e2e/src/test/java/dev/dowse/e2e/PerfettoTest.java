package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The perfetto format, as Perfetto's own trace processor reads it. */
class PerfettoTest extends EndToEnd {
    private static final String COMPLAINTS = "select name from stats where value > 0 and severity != 'info'";

    private static final String SLICES_WITH_PIDS = """
            (select slice.id, slice.name, pid from slice join thread_track on track_id = thread_track.id
            join thread using (utid) join process using (upid))""";

    /** Optimising the processor's code would take longer than running it. */
    private static final List<String> NODE = List.of("node", "--no-wasm-tier-up", "--no-wasm-dynamic-tiering");

    /** The rows of each query. The trace has to load with no complaint. */
    private List<List<String>> query(String... queries) throws IOException {
        String ui = System.getProperty("perfetto");
        assertThat(ui).as("the trace processor, which scripts/test installs").isNotEmpty();
        String script = System.getProperty("scripts") + "/perfetto-query.mjs";
        List<List<String>> answers = start(NODE, script, ui, "out.pftrace", COMPLAINTS, List.of(queries))
                .succeeds()
                .out()
                .lines()
                .filter(line -> line.startsWith("["))
                .map(line ->
                        Trace.parse(line).valueStream().map(JsonNode::asText).toList())
                .toList();
        assertThat(answers.getFirst()).isEmpty();
        return answers.subList(1, answers.size());
    }

    @Test
    void aRequestIsASlice() throws Exception {
        dowse("-o", "out.pftrace", "-e", "http if role == \"client\"", "/usr/bin/python3", fixture("python/greeter.py"))
                .succeeds();
        assertThat(query(
                                "select name || ' ' || extract_arg(arg_set_id, 'debug.status') from slice where category = 'request' and dur > 190e6")
                        .getFirst())
                .contains("POST /shop.Greeter/Count 200");
    }

    @Test
    void syscallsAreInsideTheirCallsWithArgumentsAndStacks() throws Exception {
        dowse("-o", "out.pftrace", "--stack", "-e", "openat,call:libc:opendir", "env", "ls", "/usr", "/etc")
                .succeeds();
        List<List<String>> answers = query(
                """
                select around.name || ' ' || inside.name || ' ' || extract_arg(inside.arg_set_id, 'debug.args.filename')
                from slice inside join slice around on inside.parent_id = around.id order by inside.ts""",
                "select extract_arg(arg_set_id, 'debug.stack') from slice where name = 'opendir'",
                "select process.name || ' ' || thread.name from thread join process using (upid) where tid != 0",
                "select name from slice where category = 'dowse' order by ts");
        assertThat(answers.get(0)).containsExactly("opendir openat /etc", "opendir openat /usr");
        assertThat(answers.get(1)).hasSize(2).allMatch(stack -> stack.matches("(?s)opendir .*\n__libc_start_main.*"));
        assertThat(answers.get(2)).containsExactly("ls ls");
        assertThat(answers.get(3).getLast()).matches("\\d+ events delivered, 0 lost");
    }

    /** Perfetto pairs ends with beginnings by their order, so a call of a fiber that it took wrongly would show here. */
    @Test
    void callsThatOverlapWithoutNestingKeepTheirOwnDurations() throws Exception {
        String returns = fixture("returns");
        dowse("-o", "out.pftrace", events(returns, "call:P:suspend(n, took=duration)"), returns, "fibers")
                .succeeds();
        List<List<String>> answers = query(
                "select dur - extract_arg(arg_set_id, 'debug.args.took') from slice where name = 'suspend'",
                "select name from track where name like '%overlapping'");
        assertThat(answers.get(0)).hasSizeGreaterThan(2).containsOnly("0");
        assertThat(answers.get(1)).isNotEmpty();
    }

    @Test
    void aWaitIsInsideItsSyscallWithAnArrowFromItsWaker() throws Exception {
        Job target = start("cat");
        target.until("reading", () -> target.proc("syscall").startsWith("0 0x0 "));
        Job tracer = dowse("-o", "out.pftrace", "-p", target.pid(), "-e", "read", "--off-cpu-thresh", 0)
                .tracing();
        target.go()
                .until(
                        "reading again",
                        () -> !target.out().isEmpty() && target.proc("syscall").startsWith("0 0x0 "));
        tracer.signal("INT").succeeds();
        List<List<String>> answers = query(
                "select name || ' ' || extract_arg(arg_set_id, 'debug.unfinished') from slice where dur = -1",
                """
                select around.name from slice wait join slice around on wait.parent_id = around.id
                where wait.name = 'sleeping' and extract_arg(wait.arg_set_id, 'debug.syscall') = 'read'""",
                """
                select source.pid || ' ' || source.name || ' ' || goal.pid || ' ' || goal.name from flow
                join slices source on source.id = slice_out join slices goal on goal.id = slice_in""".replace("slices", SLICES_WITH_PIDS),
                "select name || ' on ' || track_id || ' at ' || ts || ' for ' || dur from slice");
        assertThat(answers.get(0)).containsExactly("read tracing stopped");
        assertThat(answers.get(1)).as("%s", answers.get(3)).containsExactly("read", "read");
        assertThat(answers.get(2)).contains(ProcessHandle.current().pid() + " wakes " + target.pid() + " runnable");
    }
}
