package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Whom {@code dowse script} watches, and what it leaves alone. */
class ScriptTest extends EndToEnd {
    private static final String MALLOC =
            "uretprobe:libc:malloc { printf(\"time=%llu pid=%d\\n\", elapsed / 1000000000, pid); }";

    /** The kernel runs every return probe at a site for each process that has a return pending there. One of the
     * tracers also replaces the return addresses of the process that the first watches. */
    @Test
    void onlyItsOwnProcessWhileAnotherIsProbed() throws Exception {
        Job ours = start(fixture("scripted"), 300).ready(1);
        Job theirs = start(fixture("scripted"), 500).ready(1);
        Job other = start(DOWSE, "script", "-p", theirs.pid(), "--returns", "trampoline", "-e", MALLOC);
        Job trampoline = start(DOWSE, "script", "-p", ours.pid(), "--returns", "trampoline", "-e", MALLOC);
        Job asTyped = start(DOWSE, "script", "-p", ours.pid(), "-e", MALLOC).tracing();
        other.tracing();
        trampoline.tracing();
        theirs.go().ready(2);
        ours.go().ready(2);

        sawOnly(asTyped.signal("INT"), ours, 300);
        ours.go().succeeds();
        theirs.go().succeeds();
        sawOnly(trampoline, ours, 300);
        sawOnly(other, theirs, 500);
    }

    /** The fixture's first read allocates a buffer, before or after the probes are live. */
    private static void sawOnly(Job tracer, Job target, int allocations) {
        assertThat(tracer.succeeds().out().strip().lines().toList())
                .startsWith("Attached 1 probe")
                .filteredOn(line -> !line.startsWith("Attached"))
                .allMatch(Pattern.compile("time=\\d+ pid=" + target.pid()).asMatchPredicate())
                .hasSizeBetween(allocations, allocations + 1);
        assertThat(tracer.err()).isEqualTo("dowse: tracing process " + target.pid() + "; Ctrl-C stops\n");
    }

    /** On a return, print() is as deep in the programs as anything is. */
    @Test
    @Tag(Runner.EVERY_KERNEL)
    void wholeMapsAndLateEntriesPassEveryVerifier() throws Exception {
        String program = """
                tracepoint:syscalls:sys_enter_access /str(args->filename) == "/not/touched"/ { @late = count(); print(@late); }
                uretprobe:libc:syscall /!@done/ { @done = 1; print(@done); zero(@done); @done += 2; }
                """;
        assertThat(start(DOWSE, "script", "-q", "-c", fixture("family-hard"), "-e", program)
                        .succeeds()
                        .out()
                        .lines()
                        .filter(line -> line.startsWith("@")))
                .containsExactly("@late: 1", "@done: 1", "@done: 2", "@late: 1");
    }

    @Test
    void aMapThatIsBeingAssignedToIsPrintedWithEachKeyOnce() throws Exception {
        Job target = start(fixture("loop"), -1);
        String program = """
                BEGIN { @m[0] = 7; @m[1] = 7; @m[2] = 7; @m[3] = 7; }
                tracepoint:syscalls:sys_enter_getppid { @m[rand % 4] = 7; }
                interval:us:200 /@prints++ < 5000/ { print(@m); }
                interval:ms:20 /@prints > 5000/ { exit(); }
                END { clear(@m); clear(@prints); }
                """;
        assertThat(start(DOWSE, "script", "-q", "-p", target.pid(), "-e", program)
                        .succeeds()
                        .out()
                        .strip())
                .isEqualTo(
                        "@m[0]: 7\n@m[1]: 7\n@m[2]: 7\n@m[3]: 7\n".repeat(5000).strip());
    }

    @Test
    void tracepointsAndSamplesAreScoped() throws Exception {
        start(fixture("loop"), -1);
        Job target = start(fixture("loop"), -1);
        String program = """
                tracepoint:syscalls:sys_enter_getppid { @calls[pid] = max(1); @called = 1; }
                profile:hz:499 { @samples[pid] = max(1); @sampled++; }
                interval:ms:20 /@called && @sampled > 50/ { exit(); }
                END { clear(@called); clear(@sampled); }
                """;

        assertThat(start(DOWSE, "script", "-q", "-p", target.pid(), "-e", program)
                        .succeeds()
                        .out()
                        .lines()
                        .filter(line -> !line.isEmpty()))
                .containsExactly("@calls[" + target.pid() + "]: 1", "@samples[" + target.pid() + "]: 1");
    }

    @Test
    void whatDoesNotFitInTheBufferIsCounted() throws Exception {
        Job target = start(fixture("scripted"), 20_000).ready(1);
        Job tracer = start(
                        DOWSE,
                        "script",
                        "-p",
                        target.pid(),
                        "--buffer-size",
                        "64K",
                        "-e",
                        "u:libc:malloc /arg0 == 100/ { print(arg0); @ = count(); }")
                .tracing()
                .signal("STOP");
        target.go().ready(2).go().succeeds();
        String out = tracer.signal("CONT").succeeds().out();

        long lost = Pattern.compile("Lost (\\d+) events")
                .matcher(out)
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
        assertThat(lost)
                .isPositive()
                .isEqualTo(20_000 - out.lines().filter("100"::equals).count());
        assertThat(out).endsWith("@: 20000\n");
        assertThat(tracer.err()).contains("dowse: events were lost");
    }

    /** One run in each guest, with every kind of probe, so that each program meets that kernel's verifier. */
    @Test
    @Tag(Runner.MACHINE_WIDE)
    @Tag(Runner.OLDEST_KERNEL)
    @Tag(Runner.QUICK)
    void withoutATargetItWatchesTheMachine() throws Exception {
        Files.copy(Path.of(fixture("scripted")), folder.resolve("scripted"));
        Job tracer = start(DOWSE, "script", "-q", "-e", """
                        BEGIN { print("begin"); }
                        uprobe:./scripted:inner { @stacks[ustack(2)] = count(); }
                        uretprobe:./scripted:greet { @names[str(retval)] = max(1); }
                        usdt:./scripted:shop:order { @prices = sum((int64)arg1); }
                        tracepoint:syscalls:sys_enter_chdir /comm == "scripted"/ { print(str(args.filename)); }
                        kprobe:write_null /comm == "scripted"/ { @bytes[func] = sum(arg2); @kernel[kstack(1)] = count(); }
                        kretprobe:__x64_sys_chdir /comm == "scripted"/ { print((int32)retval); }
                        profile:hz:9 /@done/ { @sampled = 1; }
                        uprobe:./scripted:done { @done = 1; }
                        interval:ms:100 /@sampled/ { exit(); }
                        END { print("end"); }
                        """).tracing();
        start("./scripted").succeeds();

        assertThat(tracer.succeeds().err()).isEqualTo("dowse: tracing the whole machine; Ctrl-C stops\n");
        assertThat(tracer.out())
                .startsWith("begin\n/no/such/folder\n-2\n/\n0\nend\n")
                .contains("@bytes[write_null]: 10\n", "@prices: -30\n", "@stacks[\n    inner+0\n    middle+9\n]: 2\n")
                .contains("@names[ice]: 1\n@names[ob]: 1\n@names[rol]: 1\n")
                .containsPattern("@kernel\\[\n    write_null\\+\\d+\n]: 4\n");
    }

    @Test
    void aScriptThatOnlySamplesHasRoomForEachThread() throws Exception {
        String twoAtOnce = "sh -c 'timeout 1 yes >/dev/null & timeout 1 yes >/dev/null; wait'";
        String script = "profile:hz:499 /comm == \"yes\"/ { @[pid] = count(); }";
        Job job = start(DOWSE, "script", "-q", "-c", twoAtOnce, "-e", script).succeeds();

        assertThat(job.out().strip().lines()).hasSize(2).allMatch(line -> line.matches("@\\[\\d+\\]: \\d+"));
        assertThat(job.err()).isEmpty();
    }

    @Test
    void exitGivesItsStatus() throws Exception {
        Job job = start(DOWSE, "script", "-c", fixture("scripted") + " stay", "-e", "uprobe:scripted:six { exit(7); }");

        assertThat(job.status()).isEqualTo(7);
    }

    @Test
    void aDryRunListsEachMistakeAndRunsNothing() throws Exception {
        String script = """
                begin { $a = nothing(); print($a[0]); system("id"); }
                watchpoint:0x10:8:w {}
                uprobe:libc:no_such_function {}
                """;
        Job job = start(DOWSE, "script", "--dry-run", "-c", "touch ran", "-e", script);

        assertThat(job.status()).isEqualTo(2);
        assertThat(job.err().lines().filter(line -> line.startsWith("dowse: ")).map(line -> line.split(" ", -1)[1]))
                .containsExactlyInAnyOrder("-e:1:14:", "-e:1:39:", "-e:2:1:", "-e:3:1:");
        start(DOWSE, "script", "--dry-run", "-c", "touch ran", "-e", "begin { exit(1); }")
                .succeeds();
        assertThat(folder.resolve("ran")).doesNotExist();
    }

    @Test
    void aDryRunNeedsNoPrivileges() throws Exception {
        String script = """
                tracepoint:syscalls:sys_enter_openat { @name[tid] = args.filename; }
                tracepoint:syscalls:sys_exit_openat { $path = str(@name[tid]); print($path[0]); }
                """;
        Job job = start("setpriv", "--bounding-set=-all", DOWSE, "script", "--dry-run", "-c", "true", "-e", script)
                .succeeds();

        assertThat(job.err()).startsWith("dowse: only root can look for tracepoint:syscalls:sys_enter_openat, ");
    }
}
