package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Profile;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Profiles account for threads' time as their own clocks do, and say what they waited for. */
@Isolated
class ProfileTest extends EndToEnd {
    private static final String WAITS = fixture("waits");

    /** A thread's own account. */
    private record Clocks(String name, int tid, long wall, long running, long runnable) {
        static List<Clocks> of(Job fixture) {
            return fixture.out()
                    .lines()
                    .skip(1)
                    .map(line -> line.split(" "))
                    .map(words -> new Clocks(
                            words[0],
                            Integer.parseInt(words[1]),
                            Long.parseLong(words[2]),
                            Long.parseLong(words[3]),
                            Long.parseLong(words[4])))
                    .toList();
        }
    }

    private Profile mixed(Job target, Object... options) throws IOException {
        Job profiler = profile("-p", target.ready(1).pid(), List.of(options)).tracing();
        target.go().succeeds();
        return Profile.of(profiler.succeeds().out());
    }

    /** What a hypervisor has taken from this machine's CPUs. A thread's own clock leaves it out of running time. */
    private static long stolenNanos() {
        return Long.parseLong(Job.read(Path.of("/proc/stat")).split("\\s+", -1)[8]) * 10_000_000;
    }

    @Test
    void eachThreadAddsUpAsItsOwnClocksDo() throws Exception {
        Job target = start(WAITS, "mixed", 1500);
        long stolenBefore = stolenNanos();
        Profile profile = mixed(target);
        long stolen = stolenNanos() - stolenBefore;
        assertThat(Clocks.of(target)).hasSize(10).allSatisfy(own -> {
            Profile thread = profile.where("/tid", own.tid());
            // The thread also waits before it first reads its clocks, and after it last does.
            Profile measured = thread.under(own.name());
            var slack = within(own.wall() * 3 / 100 + stolen);
            long atTheClocks =
                    thread.under("read_clocks").where("/state", "runnable").nanos();
            var wider = within(slack.value + atTheClocks);
            assertThat(thread.where("/state", "running").nanos())
                    .as("%s running", own)
                    .isCloseTo(own.running(), slack);
            assertThat(measured.where("/state", "runnable|sleeping|disk").nanos())
                    .as("%s waiting", own)
                    .isCloseTo(own.wall() - own.running(), wider);
            // dowse counts from the waker's call, and the kernel from the end of it: that adds up over many wake-ups.
            long runnable = measured.where("/state", "runnable").nanos();
            assertThat(runnable).as("%s runnable", own).isGreaterThan(own.runnable() - wider.value);
            if (measured.blocked().count() < 100) {
                assertThat(runnable).as("%s runnable", own).isCloseTo(own.runnable(), wider);
            }
        });
        Profile spinning = profile.where("/comm", "spinner").where("/state", "running");
        assertThat(spinning.under("spinner").nanos()).isGreaterThan(spinning.nanos() * 9 / 10);
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void waitsSayWhatWasAwaitedAndWhoEndedThem() throws Exception {
        Profile profile = mixed(start(WAITS, "mixed", 500), "--wakers");
        assertThat(Stack.of(profile.where("/comm", ".*_reader|sleeper|contender")
                        .blocked()
                        .rows()))
                .map(Stack::outline)
                .allMatch(outline -> outline.isEmpty() || outline.endsWith("play"));

        JsonNode pipe = profile.under("pipe_reader").blocked().top();
        assertThat(cause(pipe)).matches("read pipe:\\[\\d+] writer");
        assertThat(Stack.of(pipe, "kernel_stack").functions()).contains("schedule", "vfs_read");
        assertThat(Stack.of(pipe.get("waker")).outline()).isEqualTo("writer play");
        assertThat(cause(profile.under("tcp_reader").blocked().top()))
                .matches("read TCP:\\[127.0.0.1:\\d+->127.0.0.1:\\d+] writer");
        JsonNode lock = profile.under("contender")
                .blocked()
                .where(row -> !Stack.of(row).functions().toString().contains("barrier"))
                .top();
        assertThat(cause(lock)).matches("futex 0x[0-9a-f]+ holder");
        assertThat(Stack.of(lock.get("waker")).outline()).isEqualTo("holder play");

        JsonNode sleep = profile.where("/comm", "sleeper").blocked().top();
        assertThat(sleep.at("/waker/interrupt").asBoolean()).isTrue();
        assertThat(Stack.of(sleep.get("waker"), "kernel_stack").functions()).contains("hrtimer_wakeup");
        if (!Files.getFileStore(folder).type().equals("tmpfs")) {
            assertThat(cause(profile.under("syncer").where("/state", "disk").top()))
                    .startsWith("fsync " + folder + "/synced");
        }
    }

    private static String cause(JsonNode row) {
        return row.path("syscall").asText() + " " + row.path("awaited").asText() + " "
                + row.at("/waker/comm").asText();
    }

    private Job deadlocked() throws IOException {
        Job target = start(WAITS, "deadlock");
        return target.until(
                "deadlocked",
                () -> target.out().lines().count() == 2
                        && target.out()
                                .lines()
                                .map(line -> line.split(" "))
                                .allMatch(words -> target.proc("task/" + words[0] + "/syscall")
                                        .startsWith("202 " + words[1])));
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    @Tag(Runner.QUICK)
    void aDeadlockFromBeforeIsShownForAllOfTheTime() throws Exception {
        Job target = deadlocked();
        Profile profile = Profile.of(
                profile("-p", target.pid(), "--time", "300ms").succeeds().out());
        assertThat(profile.threads())
                .hasSize(3)
                .allMatch(thread -> thread.get("sleeping_ns").asLong() == profile.wallNanos());
        assertThat(profile.under("take_both").rows())
                .allMatch(row -> Stack.of(row).cut().isEmpty() && !row.has("waker"))
                .map(row -> row.get("tid") + " " + row.get("awaited").asText())
                .containsExactlyInAnyOrderElementsOf(target.out().lines().toList());
    }

    @Test
    void oneThreadAlone() throws Exception {
        String tid = deadlocked().out().split(" ", 2)[0];
        Profile profile = Profile.of(
                profile("-t", tid, "--off-cpu", "--time", "100ms").succeeds().out());
        assertThat(profile.threads()).map(thread -> thread.get("tid").asText()).containsExactly(tid);
        assertThat(profile.under("take_both").nanos()).isEqualTo(profile.wallNanos());
    }

    @Test
    void theDefaultTextShowsADeadlock() throws Exception {
        Job target = deadlocked();
        String text = start(DOWSE, "profile", "-p", target.pid(), "--time", "100ms")
                .succeeds()
                .out();
        target.out()
                .lines()
                .forEach(line ->
                        assertThat(text).containsPattern("take_both waits.c:\\d+, mutex .*" + line.split(" ", 2)[1]));
    }

    @Test
    void aPathAndASinglePolledDescriptorAreNamed() throws Exception {
        start("mkfifo", "fifo").succeeds();
        Job opener = start("cat", "fifo");
        opener.until(
                "opening",
                () -> opener.proc("syscall").startsWith("257 ")
                        && opener.proc("wchan").matches("wait_for_partner|fifo_open"));
        Job poller = start("python3", "-c", "import select; p = select.poll(); p.register(0, select.POLLIN); p.poll()");
        poller.until("polling", () -> poller.proc("syscall").startsWith("7 "));
        Profile profile = Profile.of(profile("-p", opener.pid() + "," + poller.pid(), "--time", "100ms")
                .succeeds()
                .out());
        assertThat(cause(profile.where("/pid", opener.pid()).top())).isEqualTo("openat fifo ");
        assertThat(cause(profile.where("/pid", poller.pid()).top()))
                .isEqualTo("poll " + Files.readSymbolicLink(Path.of("/proc/" + poller.pid() + "/fd/0")) + " ");
    }

    @Test
    void aCommandIsFollowedThroughForkAndExec() throws Exception {
        Profile profile = Profile.of(profile("--", "sh", "-c", "sleep 0.1; sleep 0.1; true")
                .succeeds()
                .out());
        Profile sleeps = profile.where("/comm", "sleep").where("/syscall", "clock_nanosleep");
        assertThat(sleeps.blocked().count()).isEqualTo(2);
        assertThat(sleeps.nanos()).isGreaterThan(190_000_000);
        assertThat(cause(profile.where("/syscall", "wait4").blocked().top())).isEqualTo("wait4  sleep");
        assertThat(profile.where("/stack/0/@cut", "not started yet").count()).isEqualTo(2);
    }

    @Test
    void samplesAloneStandForTheirPeriod() throws Exception {
        Profile profile = mixed(start(WAITS, "mixed", 300), "--on-cpu", "--frequency", 1000);
        assertThat(profile.rows()).allMatch(row -> row.get("state").asText().equals("running"));
        assertThat(profile.nanos()).isEqualTo(profile.count() * 1_000_000);
        assertThat(profile.under("spinner").count()).isPositive();
    }

    @Test
    void longWaitsAreEventsInATrace() throws Exception {
        Trace trace = trace("-e", "clock_nanosleep", "--off-cpu-thresh", "15", WAITS, "gates")
                .whole();
        List<JsonNode> waits = trace.all("offcpu");
        assertThat(waits).allMatch(wait -> wait.get("duration_ns").asLong() >= 15_000_000);
        assertThat(waits)
                .filteredOn(wait -> Stack.of(wait).functions().contains("gate_inner")
                        && wait.get("state").asText().equals("sleeping"))
                .hasSize(3)
                .allMatch(wait -> trace.all("syscall").stream().anyMatch(call -> encloses(call, wait)));
        assertThat(trace.all("syscall")).hasSize(9).noneMatch(call -> call.has("stack"));
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void twoWaysThroughTheKernelFromOnePlaceAreToldApart() throws Exception {
        Job job = dowse("-o", "trace.json", "-e", "none", "--off-cpu-thresh", 0, WAITS, "paths")
                .succeeds();
        Map<Boolean, Long> counts = Trace.of(Job.read(folder.resolve("trace.json"))).whole().all("offcpu").stream()
                .filter(wait -> wait.path("syscall").asText().equals("futex")
                        && !wait.get("state").asText().equals("runnable"))
                .collect(Collectors.partitioningBy(
                        wait -> Stack.of(wait, "kernel_stack")
                                .functions()
                                .toString()
                                .contains("futex_wait_requeue_pi"),
                        Collectors.counting()));
        assertThat(counts.get(false) + " " + counts.get(true) + "\n").isEqualTo(job.out());
    }

    private static boolean encloses(JsonNode outer, JsonNode inner) {
        long after = inner.get("time_ns").asLong() - outer.get("time_ns").asLong();
        return after >= 0
                && after + inner.get("duration_ns").asLong()
                        <= outer.get("duration_ns").asLong();
    }
}
