package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** dowse inside, outside and above the namespaces and the root of its target. */
class ContainerTest extends EndToEnd {
    private static final String WORKERS = fixture("workers");
    private static final List<String> OPTIONS = List.of("--stack", "--context", "vpid", "-e", "call:workers:work");
    private static final List<String> CONTAINER = List.of("unshare", "--pid", "--fork", "--kill-child", "--mount-proc");

    private static void sawThreeCalls(Job tracer, long pid, int innerPid) {
        List<JsonNode> calls = tracer.succeeds().trace().whole().all("call");
        assertThat(calls)
                .hasSize(3)
                .allMatch(call -> call.get("pid").asLong() == pid
                        && call.at("/context/vpid").asInt() == innerPid);
        assertThat(Stack.of(calls)).map(Stack::outline).allMatch(outline -> outline.matches("work .*main _start"));
    }

    private static long programIn(Job container) {
        return container
                .ready(1)
                .handle()
                .descendants()
                .filter(process -> process.info().command().orElse("").endsWith("/workers"))
                .findFirst()
                .orElseThrow()
                .pid();
    }

    /** Its ids in each namespace, from the outermost. */
    private static List<Integer> idsOf(long pid) {
        return Job.read(Path.of("/proc/" + pid + "/status"))
                .lines()
                .filter(line -> line.startsWith("NSpid:"))
                .flatMap(line -> Stream.of(line.split("\t")).skip(1))
                .map(Integer::valueOf)
                .toList();
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void eachLevelOfNestedContainersSeesItsOwnIds() throws Exception {
        // The shells keep their containers alive for the tracers in them.
        List<String> shell = List.of("sh", "-c", "\"$@\"; read _", "sh");
        Job container = start(CONTAINER, shell, CONTAINER, shell, WORKERS, "once", 3, "wait");
        long pid = programIn(container);
        List<Integer> ids = idsOf(pid);
        long outer = container.handle().children().findFirst().orElseThrow().pid();
        List<Object> tracing = List.of(DOWSE, "trace", "--format", "json", OPTIONS, "-p");
        Job outside = start(tracing, pid).tracing();
        Job above = start(
                        "nsenter", "-t", outer, "--pid", "--mount", "--root", "--wd", tracing, ids.get(ids.size() - 2))
                .tracing();
        Job inside = start("nsenter", "-t", pid, "--pid", "--mount", "--root", "--wd", tracing, ids.getLast())
                .tracing();
        container.go();
        sawThreeCalls(outside, pid, ids.getLast());
        sawThreeCalls(above, ids.get(ids.size() - 2), ids.getLast());
        sawThreeCalls(inside, ids.getLast(), ids.getLast());
    }

    @Test
    void aProcOfAnotherPidNamespaceIsRefused() throws Exception {
        Job job = start("unshare", "--pid", "--fork", DOWSE, "trace", OPTIONS, "--", WORKERS, "once", 3);
        assertThat(job.status()).isEqualTo(125);
        assertThat(job.err()).hasLineCount(1).contains("/proc");
        assertThat(job.out()).isEmpty();
    }

    @Test
    void linksInAnotherRootLeadToItsOwnFiles() throws Exception {
        // The same paths exist outside, with another build.
        String root = """
                mkdir -p root$PWD/real real
                cp "$1" real/workers
                objcopy --only-keep-debug "$0" root$PWD/real/workers.debug
                objcopy --strip-all --add-gnu-debuglink=root$PWD/real/workers.debug "$0" root$PWD/real/workers
                mv root$PWD/real/workers.debug root$PWD/real/symbols
                ln -s $PWD/real/symbols root$PWD/real/workers.debug
                ln -s $PWD/real/workers root$PWD/current
                ln -s $PWD/real/workers current
                exec chroot root $PWD/current threads 1 wait
                """;
        Job target =
                start("sh", "-ec", root, fixture("workers-static"), WORKERS).ready(1);
        Job tracer = attach("-p", target.pid(), "--stack", "-e", "call:" + folder + "/current:work");
        target.go().ready(2);
        assertThat(Stack.of(tracer.signal("TERM").succeeds().trace().whole().all("call")))
                .hasSize(4)
                .allMatch(stack -> stack.outline().matches("work .*run_twice start_thread .*"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag(Runner.OLDEST_KERNEL)
    void clocksThatAreDaysApart(boolean tracerIsAhead) throws Exception {
        List<String> ahead = List.of("unshare", "--time", "--fork", "--monotonic", "900000", "--boottime", "900000");
        List<String> tracing = List.of(DOWSE, "record", "-o", "recorded", "--stack", "-e", "getppid", "--");
        List<String> program = List.of(fixture("stacks/gcc-O2/prog"), "jit");
        Instant before = Instant.now();
        Job job = tracerIsAhead ? start(ahead, tracing, program) : start(tracing, ahead, program);
        Files.delete(Path.of(job.succeeds().out().strip().substring("map ".length())));
        Trace trace = start(DOWSE, "report", "--format", "json", "recorded")
                .succeeds()
                .trace()
                .whole();
        assertThat(Stack.of(trace.all("syscall").getLast()).outline()).contains("JS:*outer");
        String line =
                start("babeltrace2", "--clock-seconds", "recorded").succeeds().out();
        assertThat(Instant.ofEpochSecond(Long.parseLong(line.substring(1, line.indexOf('.')))))
                .isBetween(before.minusSeconds(2), Instant.now());
    }
}
