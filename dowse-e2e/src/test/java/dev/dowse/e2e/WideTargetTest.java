package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Profile;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Targets that are not lists of processes. These trace whatever runs, so they run only in the guests. */
@Tag(Runner.MACHINE_WIDE)
class WideTargetTest extends EndToEnd {
    private static final String LOOP = fixture("loop");
    private static final String WORKERS = fixture("workers");

    @BeforeAll
    static void onlyInAGuest() {
        assertThat(System.getenv("DOWSE_GUEST"))
                .as("run these with scripts/guest")
                .isNotNull();
    }

    @Test
    void aCgroupAndThoseBelowIt() throws Exception {
        Path group = Files.createDirectories(Path.of("/sys/fs/cgroup/traced/below"));
        Job inside = start(WORKERS, "once", 5, "wait").ready(1);
        Job outside = start(WORKERS, "once", 7, "wait").ready(1);
        Files.writeString(group.resolve("cgroup.procs"), Integer.toString(inside.pid()));
        Job tracer = attach("--cgroup", "/traced", "-e", "call:workers:work,exit_group");
        inside.go().succeeds();
        outside.go().succeeds();
        Trace trace = tracer.signal("TERM").succeeds().trace().whole();
        assertThat(trace.countBy("pid", "call")).isEqualTo(Map.of(inside.pid(), 5L));
        assertThat(trace.countBy("pid", "syscall")).isEqualTo(Map.of(inside.pid(), 1L));
    }

    @Test
    void requestsOfACgroupAndOfTheMachine() throws Exception {
        Path group = Files.createDirectories(Path.of("/sys/fs/cgroup/serving"));
        Job ofGroup = attach("--cgroup", "/serving", "-e", "http");
        Job ofMachine = attach("-a", "-e", "http");
        String program = fixture("requests32");
        start(program).succeeds();
        start("sh", "-c", "echo $$ > " + group + "/cgroup.procs; exec " + program)
                .succeeds();
        assertThat(ofGroup.signal("TERM").succeeds().trace().whole().all("request"))
                .hasSize(10);
        assertThat(ofMachine.signal("TERM").succeeds().trace().whole().all("request"))
                .hasSize(20);
    }

    @Test
    void stacksOfProcessesThatComeAndGo() throws Exception {
        String program = fixture("stacks/gcc-O2/prog");
        Job early = start(program, "waiting", "nest", "waiting").ready(1);
        Job tracer = attach("-a", "--comm", "prog", "--stack", "-e", "getppid");
        start(program, "nest").succeeds();
        early.go();
        tracer.until(
                "six stacks",
                () -> tracer.out()
                                .lines()
                                .filter(line -> line.contains("getppid"))
                                .count()
                        == 6);
        assertThat(Stack.of(tracer.signal("TERM").succeeds().trace().whole().all("syscall")))
                .map(Stack::outline)
                .hasSize(6)
                .allMatch(outline -> outline.matches("leaf .*nest main _start"));
    }

    @Test
    void profilesOfACgroupAndOfTheMachine() throws Exception {
        Path group = Files.createDirectories(Path.of("/sys/fs/cgroup/profiled"));
        Job sleeper = start(WORKERS, "once", 5, "wait").ready(1);

        Files.writeString(group.resolve("cgroup.procs"), Integer.toString(sleeper.pid()));

        Profile some = Profile.of(
                profile("--cgroup", "/profiled", "--time", "1s").succeeds().out());
        assertThat(some.threads())
                .isNotEmpty()
                .allMatch(thread -> thread.get("pid").asInt() == sleeper.pid());
        assertThat(some.under("main").blocked().nanos()).isEqualTo(some.wallNanos());

        Profile all = Profile.of(
                profile("-a", "--filter-pids", ProcessHandle.current().pid(), "--", LOOP, 1000, 500)
                        .succeeds()
                        .out());
        assertThat(all.where("/pid", sleeper.pid()).under("main").blocked().nanos())
                .isEqualTo(all.wallNanos());
        assertThat(all.where("/comm", "loop")
                        .where("/state", "running")
                        .under("main")
                        .count())
                .isPositive();
        assertThat(all.where("/comm", "dowse.*").rows()).isEmpty();
    }

    @Test
    void aUser() throws Exception {
        String both = LOOP + " 7; setpriv --reuid nobody " + LOOP + " 5";
        assertThat(trace("--uid", "nobody", "-e", "getppid", "--", "sh", "-c", both)
                        .whole()
                        .all("syscall"))
                .hasSize(5);
    }

    @Test
    void someCpus() throws Exception {
        String both = "taskset -c 0 " + LOOP + " 7; taskset -c 1 " + LOOP + " 5";
        Trace trace = trace("-C", "1", "--comm", "loop", "-e", "getppid", "--", "sh", "-c", both);
        assertThat(trace.whole().countBy("cpu", "syscall")).isEqualTo(Map.of(1, 5L));
    }

    @Test
    @Tag(Runner.QUICK)
    void theMachineWithoutTheTracerOrItsReaders() throws Exception {
        String pipeline = DOWSE + " trace -a --format json --filter-pids "
                + ProcessHandle.current().pid() + " -e write,getppid -- sh -c '" + LOOP + " 5; sleep 1' | cat | tr a a";
        Trace trace = start("sh", "-c", pipeline).succeeds().trace().whole();
        List<String> names = trace.all("syscall").stream()
                .map(call -> call.get("comm").asText())
                .toList();
        assertThat(Collections.frequency(names, "loop")).isEqualTo(5);
        assertThat(names).doesNotContain("cat", "tr", "java").noneMatch(name -> name.startsWith("dowse"));
    }

    @Test
    void samplingOnOneCpuAsTheManualTypesIt() throws Exception {
        start("taskset", "-c", "0", LOOP, -1, 1000);
        String text = dowse("-C", "0", "--syscall-period", "100", "sleep", "1")
                .succeeds()
                .err();
        List<Double> starts = text.lines()
                .filter(line -> line.matches(" *\\d+\\.\\d+ \\(.*\\) = .*"))
                .map(line -> Double.valueOf(line.substring(0, 10)))
                .sorted()
                .toList();
        assertThat(text).contains("dowse: syscalls are sampled", "getppid");
        assertThat(starts).hasSizeGreaterThan(3);
        for (int i = 1; i < starts.size(); i++) {
            assertThat(starts.get(i) - starts.get(i - 1)).isGreaterThan(99.99);
        }
    }
}
