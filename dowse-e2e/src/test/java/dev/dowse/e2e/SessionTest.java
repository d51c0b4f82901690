package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Sessions;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Background sessions, beside the fixture's own numbering of its calls. */
class SessionTest extends Sessions {
    @Test
    void lttngsWorkflowGivesExactCounts() throws Exception {
        Job target = service();
        Job bystander = service();
        session("create", "web", "-o", "./web-trace", "-p", target.pid());
        session("enable-event", "-s", "web", "-k", "--userspace-probe=" + SERVICE + ":handle", "my_parse");
        session(
                "enable-event",
                "-k",
                "--userspace-probe=sdt:" + SERVICE + ":service:request",
                "--filter",
                "arg0 % 10 == 0",
                "tenth");
        session("enable-event", "-s", "web", "-k", "--syscall", "lseek,close");
        session("add-context", "-s", "web", "-k", "-t", "ppid", "-t", "procname");
        press(target, "f");
        session("start", "web");
        press(target, "ff");
        press(bystander, "f");
        session("stop", "web");
        press(target, "f");
        long process = processOf("web");
        session("destroy", "web");

        assertThat(Files.exists(Path.of("/proc/" + process + "/cwd"))).isFalse();
        assertThat(babeltrace("web-trace", "my_parse"))
                .hasSize(200)
                .allMatch(line ->
                        line.contains("ppid = " + ProcessHandle.current().pid())
                                && line.contains("procname = \"service\""));
        assertThat(babeltrace("web-trace", "tenth")).hasSize(20);
        assertThat(babeltrace("web-trace", "syscall_entry_lseek")).hasSize(200);
        assertThat(numbers(report("web-trace").whole(), "n")).isEqualTo(ranges(100, 300));
    }

    @Test
    void anEventNeedsItsSessionItsChannelAndItself() throws Exception {
        Job target = service();
        load("other", target, "started", "channel all", "event " + HANDLE);
        load("s", target, "started", "channel calls", "event " + HANDLE, "channel marks", "event lseek");
        for (String command : List.of(
                "disable-event -c calls -e " + HANDLE,
                "disable-channel marks",
                "enable-event -c calls -e " + HANDLE,
                "stop",
                "enable-channel marks",
                "start")) {
            press(target, "f");
            session(List.of(command.split(" ")));
        }
        press(target, "f");
        session("destroy", "--all");

        assertThat(numbers(report("s/calls").whole(), "n")).isEqualTo(ranges(0, 100, 300, 400, 600, 700));
        assertThat(numbers(report("s/marks").whole(), "offset")).isEqualTo(ranges(0, 200, 600, 700));
        assertThat(numbers(report("other").whole(), "n")).isEqualTo(ranges(0, 700));
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void eventsThatOverlapRecordEachCallOnceWhicheverOfThemAreOn() throws Exception {
        Job target = service();
        String some = HANDLE + " if n % 100 < 20";
        String all = HANDLE.replace(":handle", ":handl*");
        load("s", target, "started", "channel c", "event " + some, "event " + HANDLE + " if n % 100 < 30");
        press(target, "f");
        session("enable-event", "-e", all);
        press(target, "f");
        session("disable-event", "-e", some);
        press(target, "f");
        session("disable-event", "-e", all);
        press(target, "f");
        session("destroy");
        assertThat(numbers(report("s").whole(), "n")).isEqualTo(ranges(0, 30, 100, 330));
    }

    @Test
    @Tag(Runner.THOROUGH)
    void aSyscallIsRecordedOnceIfAnyOfItsFiltersPasses() throws Exception {
        Job target = service();
        load("s", target, "started", "channel c", "event lseek if offset % 100 < 10");
        press(target, "f");
        session("enable-event", "--syscall", "lseek", "--filter", "offset % 100 < 20 && $ctx.procname == \"serv*\"");
        press(target, "f");
        session("enable-event", "--syscall", "lseek");
        press(target, "f");
        session("disable-event", "--syscall", "lseek");
        press(target, "f");
        session("enable-event", "-e", "lseek if ret == -EBADF && offset > 495");
        press(target, "f");
        session("destroy");
        assertThat(numbers(report("s").whole(), "offset")).isEqualTo(ranges(0, 10, 100, 120, 200, 300, 496, 500));
    }

    @Test
    @Tag(Runner.SOAK)
    void thereCanBeMoreEventsThanATracepointTakesPerfPrograms() throws Exception {
        environment.put("DOWSE_DISABLE", "raw_hooks");
        Job target = service();
        load("s", target, "started", "channel c", "event lseek if offset < 0");
        for (int n = 0; n < 66; n++) {
            session("enable-event", "-e", HANDLE + " if n == " + n);
        }
        press(target, "f");
        session("destroy");
        assertThat(numbers(report("s").whole(), "n")).isEqualTo(ranges(0, 66));
    }

    @Test
    void processesAreTrackedAndUntrackedWhileItRuns() throws Exception {
        Job first = service();
        Job second = service();
        load("s", first, "started", "channel c", "event lseek," + HANDLE);
        press(second, "f");
        session("track", "-p", second.pid());
        press(first, "f");
        press(second, "f");
        session("untrack", "-p", first.pid());
        press(first, "f");
        press(second, "f");
        second.type('q').succeeds();
        press(first, "f");
        session("stop");

        Trace trace = report("s").whole();
        Map<Integer, Long> expected = Map.of(first.pid(), 100L, second.pid(), 200L);
        assertThat(trace.countBy("pid", "call")).isEqualTo(expected);
        assertThat(trace.countBy("pid", "syscall")).isEqualTo(expected);
    }

    @Test
    void commandsAtOneMomentAllTakeEffectAndOneThatFailsChangesNothing() throws Exception {
        Job target = service();
        load("s", target, "started");
        List<Job> commands = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            commands.add(begin("enable-event", "-e", HANDLE + " if n % 4 == " + i));
        }
        Job wrong = begin("enable-event", "-e", "lseek", "-e", HANDLE + "_nothing");
        commands.forEach(Job::succeeds);
        assertThat(wrong.status()).isEqualTo(2);
        press(target, "f");
        String piece = session("rotate").out().strip();
        press(target, "f");

        Trace trace = report(piece).whole();
        assertThat(numbers(trace, "n")).isEqualTo(ranges(0, 100));
        assertThat(trace.all("syscall")).isEmpty();
    }

    @Test
    void whenItsProcessDiesTheProbesGoAndTheRecordingStays() throws Exception {
        Job target = service();
        load("s", target, "started", "channel c", "event " + HANDLE);
        press(target, "f");
        assertThat(hasBreakpoint(target)).isTrue();
        ProcessHandle.of(processOf("s")).orElseThrow().destroyForcibly();
        target.until("without breakpoints", () -> !hasBreakpoint(target));

        assertThat(session("list").out()).containsPattern("s +dead .*has died");
        assertThat(begin("status").status()).isEqualTo(125);
        Job refused = begin("stop");
        assertThat(refused.status()).isEqualTo(125);
        assertThat(refused.err()).contains("has died");
        press(target, "f");
        assertThat(numbers(report("s"), "n")).isEqualTo(ranges(0, 100));
        assertThat(babeltrace("s", "service:handle_return")).hasSize(100);
    }

    /** Its code, in memory, differs from the file. */
    private static boolean hasBreakpoint(Job target) {
        String[] mapping = target.proc("maps")
                .lines()
                .filter(line -> line.contains("r-xp") && line.endsWith(SERVICE))
                .findFirst()
                .orElseThrow()
                .split("[- ]+", -1);
        try (RandomAccessFile memory = new RandomAccessFile("/proc/" + target.pid() + "/mem", "r");
                RandomAccessFile file = new RandomAccessFile(SERVICE, "r")) {
            byte[] mapped = new byte[4096];
            byte[] stored = new byte[4096];
            memory.seek(Long.parseLong(mapping[0], 16));
            memory.readFully(mapped);
            file.seek(Long.parseLong(mapping[4], 16));
            file.readFully(stored);
            return !Arrays.equals(mapped, stored);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void anotherUserIsRefusedEvenIfTheSocketLetsItIn() throws Exception {
        load("s", service());
        for (String path : List.of("", "sessions", "sessions/s.socket")) {
            Files.setPosixFilePermissions(
                    folder.resolve(path),
                    PosixFilePermissions.fromString(path.contains(".") ? "rw-rw-rw-" : "rwx--x--x"));
        }
        String client =
                "import socket; s = socket.socket(socket.AF_UNIX); s.connect('sessions/s.socket'); print(s.makefile('rb').read())";
        assertThat(start(
                                "setpriv",
                                "--reuid=65534",
                                "--regid=65534",
                                "--clear-groups",
                                "/usr/bin/python3",
                                "-c",
                                client)
                        .succeeds()
                        .out())
                .contains("only the user who made a session can use it");
    }

    @Test
    void aSavedSessionLoadsAndGoesOnWithItsRecording() throws Exception {
        Job target = service();
        load("s", target, "started", "channel c", "overwrite", "context uid", "event " + HANDLE + "(n) if n != '#'");
        press(target, "f");
        session("save", "-o", "saved");
        session("destroy");
        press(target, "f");
        Path saved = folder.resolve("saved");
        Files.writeString(saved, "\uFEFF" + Files.readString(saved).replace("\n", "\t# a remark\r\n"));
        Job server = begin("load", "--foreground", saved);
        server.until("started", () -> server.err().contains("is tracing"));
        press(target, "f");
        server.signal("TERM").succeeds();

        assertThat(numbers(report("s").whole(), "n")).isEqualTo(ranges(0, '#', '#' + 1, 100, 200, 300));
        assertThat(session("list").out()).isEmpty();
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void eventsComeAndGoWithNoGapInTheOthers() throws Exception {
        Job target = underLoad("-XX:TieredStopAtLevel=1");
        long process = processOf("s");
        switchEvents(target, 1);
        int descriptors = descriptorsOf(process);
        long kilobytes = resident(process);
        switchEvents(target, 1);

        assertThat(descriptorsOf(process)).isEqualTo(descriptors);
        assertThat(resident(process)).isLessThan(kilobytes + 40_000);
        assertSwitchedExactly(2);
    }

    @Test
    @Tag(Runner.SOAK)
    void twoHundredCyclesLeakNothing() throws Exception {
        Job target = underLoad("-XX:-DisableAttachMechanism");
        long process = processOf("s");
        switchEvents(target, 50);
        Footprint before = footprintOf(process);
        switchEvents(target, 200);
        Footprint after = footprintOf(process);

        System.out.println(before + " became " + after);
        assertThat(after.descriptors()).isEqualTo(before.descriptors());
        assertThat(after.liveBytes()).isLessThan(before.liveBytes() + 1_000_000);
        // Compiled code and the compilers' own memory still grow.
        assertThat(after.residentKilobytes()).isLessThan(before.residentKilobytes() + 40_000);
        assertSwitchedExactly(250);
    }

    /**
     * The session's heap is resident from the start, or garbage would count as growth until it filled the heap. It has
     * one malloc arena, since glibc keeps free megabytes at the top of whichever others the commands' threads used.
     */
    private Job underLoad(String jvmOption) throws Exception {
        Path options = Files.writeString(folder.resolve("jvm"), "-XX:+AlwaysPreTouch " + jvmOption);
        environment.put("DOWSE_JVM_OPTION", "@" + options);
        environment.put("MALLOC_ARENA_MAX", "1");
        Job target = service();
        load("s", target, "started", "channel c", "event uprobe:" + SERVICE + ":beat(beat=n)");
        press(target, "b");
        return target;
    }

    private void switchEvents(Job target, int cycles) throws Exception {
        for (int cycle = 0; cycle < cycles; cycle++) {
            session("enable-event", "-e", "lseek," + HANDLE);
            press(target, "f");
            session("disable-event", "-e", "lseek," + HANDLE);
            press(target, "f");
        }
    }

    private void assertSwitchedExactly(int cycles) throws Exception {
        session("stop");
        Trace trace = report("s").whole();
        List<Long> enabled =
                ranges(LongStream.range(0, 2L * cycles).map(i -> 100 * i).toArray());
        assertThat(numbers(trace, "n")).isEqualTo(enabled);
        assertThat(numbers(trace, "offset")).isEqualTo(enabled);
        List<Long> beats = numbers(trace, "beat");
        assertThat(beats).hasSizeGreaterThan(100).isEqualTo(ranges(0, beats.size()));
    }

    private record Footprint(int descriptors, long liveBytes, long residentKilobytes) {}

    /** Once the garbage has been collected, and the C library has given back what is free. */
    private Footprint footprintOf(long pid) throws IOException {
        int descriptors = descriptorsOf(pid);
        Path jcmd = Path.of(System.getProperty("java.home"), "bin/jcmd");
        String histogram = start(jcmd, pid, "GC.class_histogram").succeeds().out();
        start(jcmd, pid, "System.trim_native_heap").succeeds();
        return new Footprint(
                descriptors,
                histogram
                        .lines()
                        .filter(line -> line.matches(" *\\d+: .*") && !line.contains("FillerElement"))
                        .mapToLong(line -> Long.parseLong(line.strip().split(" +", -1)[2]))
                        .sum(),
                resident(pid));
    }

    /**
     * Those that stay open. A command's connection is closed after its reply, by a thread that then ends; the JVM reads
     * files of its own now and then; and a recording begins another stream whenever its events first need one.
     */
    private int descriptorsOf(long pid) throws IOException {
        String count = """
                while grep -qsx dowse-command /proc/$0/task/*/comm; do sleep 0.01; done
                for look in $(seq 10); do find /proc/$0/fd -type l ! -lname '*/stream_*' | wc -l; sleep 0.02; done""";
        return start("sh", "-c", count, pid)
                .succeeds()
                .out()
                .lines()
                .mapToInt(Integer::parseInt)
                .min()
                .orElseThrow();
    }

    private static long resident(long pid) {
        return Long.parseLong(
                Job.read(Path.of("/proc/" + pid + "/status")).replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
    }

    /** In a guest, since a failure traces the whole machine. */
    @Test
    @Tag(Runner.MACHINE_WIDE)
    void oneWhoseLastProcessIsTakenOutIsForNobody() throws Exception {
        session("create", "s", "-o", "s", "-p", service().pid());
        session("enable-event", "--syscall", "lseek");
        session("untrack", "--all");
        Job refused = start(DOWSE, "session", "start");
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.err()).contains("tracks nobody");
        assertThat(session("save", "-o", "-").out().lines()).contains("nobody");
        session("track", "--all");
        assertThat(session("start").err()).contains("the whole machine");
        session("destroy");
    }

    @Test
    @Tag(Runner.MACHINE_WIDE)
    void withNoTargetItIsForTheMachineAndSaysSo() throws Exception {
        session("create", "s", "-o", "s");
        session("enable-event", "-k", "--function", "ksys_lseek", "seek");
        session("enable-event", "-k", "--syscall", "lseek", "--filter", "fd == -1");
        assertThat(session("start").err()).contains("the whole machine");
        Job target = service();
        press(target, "f");
        session("destroy");

        for (String name : List.of("seek_entry", "seek_return", "syscall_entry_lseek")) {
            assertThat(babeltrace("s", name))
                    .filteredOn(line -> line.contains("procname = \"service\""))
                    .hasSize(100);
        }
    }
}
