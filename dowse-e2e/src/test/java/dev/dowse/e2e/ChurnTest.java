package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Remains;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However fast things come and go, the events are the target's, all of them, and nobody else's. */
class ChurnTest extends EndToEnd {
    private static final boolean IS_THOROUGH =
            Boolean.getBoolean(Runner.THOROUGH) && System.getenv("DOWSE_GUEST") == null;
    private String program;
    private String library;

    @BeforeEach
    void useOwnFiles() throws IOException {
        program = ownCopy(fixture("churn"));
        library = ownCopy(fixture("times2/libtwice.so.1"));
    }

    /** Another process does the same meanwhile, with the same files. */
    private Trace besideABystander(Job target, Object... options) throws IOException {
        Job bystander = start(program, "steady", 0, library).ready(1).go();
        Trace trace = attached(target, List.of(options)).trace();
        bystander.type('q').succeeds();
        return trace;
    }

    private static void hasTurns(Trace trace, int count, String outline) {
        assertThat(trace.all("call"))
                .hasSize(count)
                .allMatch(call -> call.get("ret").asLong() == call.at("/args/n").asLong() + 1);
        assertThat(Stack.of(trace.all("syscall")))
                .hasSize(count)
                .map(Stack::outline)
                .allMatch(found -> found.matches(outline));
    }

    @Test
    void shortProcesses() throws Exception {
        int count = IS_THOROUGH ? 50_000 : 1000;
        Trace trace = besideABystander(
                start(program, "processes", count), "-f", "--stack", events(program, "call:P:turn", "getppid"));
        hasTurns(trace, count, "turn (in_child )?main _start");
        assertThat(trace.all("fork")).hasSize(count);
        assertThat(trace.all("exit")).hasSize(count + 1);
    }

    @Test
    void twoThousandThreads() throws Exception {
        Trace trace =
                besideABystander(start(program, "threads", 2000), "--stack", events(program, "call:P:turn", "getppid"));
        hasTurns(trace, 2000, "turn in_thread");
        assertThat(trace.countBy("tid", "call")).hasSize(2000);
    }

    @Test
    void aStormOfExecs() throws Exception {
        int count = IS_THOROUGH ? 5000 : 300;
        Trace trace =
                besideABystander(start(program, "execs", count), "--stack", events(program, "call:P:turn", "getppid"));
        hasTurns(trace, count, "turn main _start");
    }

    @Test
    void aLibraryThatIsLoadedAgainAndAgain() throws Exception {
        int count = IS_THOROUGH ? 20_000 : 1000;
        Trace trace = besideABystander(
                start(program, "libraries", count, library), "--stack", events(library, "call:P:twice"));
        assertThat(Stack.of(trace.all("call")))
                .hasSize(count)
                .map(Stack::outline)
                .containsOnly("twice in_library main _start");
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void aStrangerThatGetsATargetsPid() throws Exception {
        Job first = start(program, "execs", 1).ready(1);
        Job second = start(program, "execs", 1).ready(1);
        Job tracer = attach("-f", "-p", first.pid() + "," + second.pid(), events(program, "call:P:turn", "getppid"));
        first.go().succeeds();
        start(program, "stand-in", first.pid()).succeeds();
        second.go().succeeds();
        Trace trace = tracer.succeeds().trace().whole();
        assertThat(List.of(trace.countBy("pid", "call"), trace.countBy("pid", "syscall")))
                .containsOnly(Map.of(first.pid(), 1L, second.pid(), 1L));
    }

    @Test
    void eightTracersOfOneTarget() throws Exception {
        Job target = start(program, "threads", 200).ready(1);
        List<Job> tracers = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            String returns = i % 2 == 0 ? "safe" : "trampoline";
            tracers.add(attach(
                    "-p", target.pid(), "--stack", "--returns", returns, events(program, "call:P:turn", "getppid")));
        }
        target.go().succeeds();
        tracers.forEach(tracer -> hasTurns(tracer.succeeds().trace().whole(), 200, "turn in_thread"));
    }

    @Test
    @Tag(Runner.MACHINE_WIDE)
    void aCpuThatGoesAndComesBack() throws Exception {
        assertThat(System.getenv("DOWSE_GUEST")).isNotNull();
        Job target = start("taskset", "-c", "0", program, "threads", 5).ready(1);
        Job exact = attach("-p", target.pid(), "--stack", events(program, "call:P:turn", "getppid"));
        Job faults = attach("-p", target.pid(), "-e", "fault:all");
        Path online = Path.of("/sys/devices/system/cpu/cpu1/online");
        Files.writeString(online, "0");
        Files.writeString(online, "1");
        start("taskset", "-p", "-c", "1", target.pid()).succeeds();
        target.go().succeeds();
        hasTurns(exact.succeeds().trace().whole(), 5, "turn in_thread");
        assertThat(exact.trace().countBy("cpu", "call")).containsOnlyKeys(1);
        assertThat(faults.succeeds().trace().all("lost"))
                .singleElement()
                .matches(gap -> gap.get("reason").asText().startsWith("CPU 1 went offline"));
    }

    /** With the small buffer, the ends of many threads are among what is lost. */
    @ParameterizedTest
    @ValueSource(strings = {"16M", "256K"})
    @Tag(Runner.SOAK)
    void tenMinutesOfEveryKindOfEventLeakNothing(String buffer) throws Exception {
        Job target = start(program, "steady", 0, library).ready(1).go();
        Job tracer = dowse(
                        List.of("-f", "-p", target.pid(), "-o", "/dev/null", "--stack", "--kernel-stack"),
                        List.of("--off-cpu-thresh", 1, "--wakers", "--context", "ppid,cgroup", "--buffer-size", buffer),
                        events(program, "call:P:turn", "usdt:P:churn:turned", "all,fault:all,sched:sched_process_fork"),
                        events(library, "call:P:twice"))
                .tracing();
        List<Long> megabytes = new ArrayList<>();
        List<Integer> descriptors = new ArrayList<>();
        for (int minute = 0; minute < 10; minute++) {
            Thread.sleep(Duration.ofMinutes(1));
            megabytes.add(Remains.residentMegabytes(tracer));
            descriptors.add(Remains.descriptors(tracer));
        }
        target.type('q').succeeds();
        System.out.println(buffer + "\nMB: " + megabytes + "\ndescriptors: " + descriptors + "\n"
                + tracer.succeeds().err());
        // The heap rises and falls between collections.
        assertThat(Collections.max(megabytes.subList(5, 10)))
                .isLessThan(Collections.max(megabytes.subList(0, 5)) * 11 / 10);
        assertThat(descriptors.getLast()).isLessThan(descriptors.get(2) + 4);
    }
}
