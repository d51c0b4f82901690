package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Remains;
import dev.dowse.e2e.support.Runner;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** dowse is killed at random moments, from its start to its end. */
class DeathTest extends EndToEnd {
    private static final String LIBRARY = fixture("times2/libtwice.so.1");
    private static final List<String> KINDS = List.of("link", "prog", "map");

    /** The script in the checkout is not what is to be killed. */
    private static final String LAUNCHER = INSTALLED + "/bin/dowse";

    private final SplittableRandom random = new SplittableRandom();
    private String program;

    @BeforeEach
    void useOwnProgram() throws IOException {
        program = ownCopy(fixture("churn"));
        // A thread that is waiting for its probes goes on after this, as it does for users.
        environment.put("DOWSE_PAUSE_SECONDS", "1");
    }

    /** Probes are bound to the process or to the file, and returns are caught in either way. */
    private List<Object> command(int round) {
        return List.of(
                List.of(LAUNCHER, "trace", "-o", "/dev/null", "--stack", "--off-cpu-thresh", 1),
                round % 2 == 0 ? List.of() : List.of("-f"),
                List.of("--returns", round % 4 < 2 ? "safe" : "trampoline"),
                events(program, "call:P:turn", "usdt:P:churn:turned", "all"));
    }

    /** Returns when all that it held in the kernel has gone. */
    private void kill(ProcessHandle tracer, Duration within) throws Exception {
        Thread.sleep(random.nextLong(within.toMillis()));
        Map<String, List<String>> held =
                KINDS.stream().collect(Collectors.toMap(kind -> kind, kind -> Remains.held(tracer.pid(), kind)));
        tracer.destroyForcibly();
        long deadline = System.nanoTime() + Job.PATIENCE.toNanos();
        for (String kind : KINDS) {
            while (inKernel(kind).stream().anyMatch(held.get(kind)::contains)) {
                assertThat(deadline - System.nanoTime())
                        .as("a %s remains", kind)
                        .isPositive();
                Thread.sleep(100);
            }
        }
    }

    private void killWhileAttached(int rounds) throws Exception {
        Job target = start(program, "steady", 0, LIBRARY).ready(1).go();
        ByteBuffer original = Remains.code(target);
        List<Object> options = List.of("-p", target.pid(), "--time", "0.3");
        long began = System.nanoTime();
        start(command(0), options).succeeds();
        Duration whole = Duration.ofNanos(System.nanoTime() - began);
        for (int round = 0; round < rounds; round++) {
            Job tracer = start(command(round), options);
            kill(tracer.handle(), whole);
            tracer.status();
            assertThat(target.go().ready(round + 2).out()).endsWith("semaphore 0\nready\n");
            assertThat(Remains.code(target)).isEqualTo(original);
        }
        assertThat(target.type('q').succeeds().out()).endsWith("done\n");
    }

    private void killWithItsCommand(int rounds) throws Exception {
        List<Object> work = List.of("--", program, "everything", 100, LIBRARY);
        long began = System.nanoTime();
        start(command(0), work).go().succeeds();
        Duration whole = Duration.ofNanos(System.nanoTime() - began);
        for (int round = 0; round < rounds; round++) {
            Job parent = start(fixture("adopt"), command(round), work).go();
            parent.until("started", () -> parent.err().contains("adopt: started"));
            Matcher pid = Pattern.compile("adopt: started (\\d+)").matcher(parent.err());
            assertThat(pid.find()).isTrue();
            ProcessHandle tracer =
                    ProcessHandle.of(Long.parseLong(pid.group(1))).orElse(null);
            if (tracer != null) {
                kill(tracer, whole);
            }
            // It ends only when no descendant is left. The command has run to its end, or has never begun.
            if (!parent.succeeds().out().isEmpty()) {
                assertThat(parent.out()).isEqualTo("ready\ndone\n");
                assertThat(parent.err()).doesNotContainPattern("orphan [^0]");
            }
        }
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void aProcessRunsOnAsItWas() throws Exception {
        killWhileAttached(4);
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void aCommandRunsToItsEndOrNotAtAll() throws Exception {
        killWithItsCommand(4);
    }

    @Test
    @Tag(Runner.SOAK)
    void twoHundredTimes() throws Exception {
        killWhileAttached(100);
        killWithItsCommand(100);
    }

    /** What is never made cannot remain. */
    @Test
    void itMakesNoFileNoMountAndNoPin() throws Exception {
        Job target = start(program, "steady", 0, LIBRARY).ready(1).go();
        List<Object> options = List.of("-e", "sched:sched_process_fork", "-p", target.pid(), "--time", "0.1");
        start("strace", "-f", "--seccomp-bpf", "-o", "calls", "-e", "%file,bpf", command(0), options)
                .succeeds();
        assertThat(Job.read(folder.resolve("calls")).lines())
                .anyMatch(line -> line.contains("BPF_PROG_LOAD"))
                .filteredOn(
                        Pattern.compile("O_CREAT|BPF_OBJ_PIN|^\\d+ +(mkdir|mknod|link|symlink|creat|mount|move_mount)")
                                .asPredicate()
                                .and(line -> !line.contains("/proc/self/fd/")))
                .isEmpty();
    }
}
