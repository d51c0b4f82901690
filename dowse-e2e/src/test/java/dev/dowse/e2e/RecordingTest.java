package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** dowse record and dowse report, beside dowse trace and babeltrace2. */
class RecordingTest extends EndToEnd {
    private static final List<String> OWN_TO_A_TRACER =
            List.of("time_ns", "duration_ns", "overhead_ns", "cpu_ns", "cpu");

    private Job record(Object... arguments) throws IOException {
        return start(DOWSE, "record", "-o", "r", List.of(arguments));
    }

    private Job report(Object... arguments) throws IOException {
        return start(DOWSE, "report", "--format", "json", List.of(arguments));
    }

    /** It refuses a stream whose time goes back. */
    private List<String> babeltrace(String recording) throws IOException {
        Job job = start("babeltrace2", "--clock-seconds", recording).succeeds();
        assertThat(job.err()).isEmpty();
        return job.out().lines().toList();
    }

    private static long count(List<String> lines, String part) {
        return lines.stream().filter(line -> line.contains(part)).count();
    }

    /** For each thread, without what two tracers of one process do not see alike. */
    private static Map<Integer, List<JsonNode>> byThread(Trace trace) {
        return trace.lines().stream()
                .filter(line -> line.has("tid") && !line.get("kind").asText().equals("pending"))
                .map(line -> line.<ObjectNode>deepCopy().<JsonNode>without(OWN_TO_A_TRACER))
                .collect(Collectors.groupingBy(line -> line.get("tid").asInt()));
    }

    @Test
    void aRecordingGivesWhatATracerBesideItSaw() throws Exception {
        Job target = start("sh", "-c", "echo ready; read line; exec \"$0\"", fixture("family-sockets"))
                .ready(1);
        Job live = attach("-p", target.pid(), "-e", "!read,write");
        Job recorder = record("-p", target.pid(), "-e", "!read,write").tracing();
        target.go().succeeds();
        Trace seen = live.succeeds().trace().whole();
        recorder.succeeds();

        assertThat(byThread(report("r").succeeds().trace().whole())).isEqualTo(byThread(seen));
        assertThat(count(babeltrace("r"), " syscall_entry_"))
                .isEqualTo(seen.delivered())
                .isGreaterThan(40);
    }

    @Test
    void callsStacksAndTheirGraphOutliveTheProgram() throws Exception {
        Path program = Files.copy(
                Path.of(places("gcc-O2-dwarf5")), folder.resolve("prog"), StandardCopyOption.COPY_ATTRIBUTES);
        List<String> events =
                events("./prog", "call:P:outer", "call:P:inner", "call:P:leaf", "uretprobe:P:leaf", "getppid");
        Trace live = trace("--graph", "--stack", events, "./prog").whole();
        record("--stack", events, "./prog").succeeds();
        Files.delete(program);

        assertThat(outline(report("r", "--graph").succeeds().trace().whole()))
                .hasSize(7)
                .isEqualTo(outline(live));
        assertThat(start(DOWSE, "report", "r", "--graph", "-e", "getppid")
                        .succeeds()
                        .out()
                        .lines()
                        .filter(line -> line.contains("prog:"))
                        .map(line -> line.replaceFirst(".* prog/\\d+ ", "")))
                .containsExactly("prog:outer(n: 1) {", "  prog:inner(n: 1) {", "  } prog:inner", "} prog:outer");
        assertThat(start(DOWSE, "report", "r", "--format", "folded", "-e", "getppid")
                        .succeeds()
                        .out())
                .matches("prog;_start;.*;main;.*outer;inner;\\w*getppid 1\n");
        assertThat(babeltrace("r"))
                .anyMatch(line -> line.matches(".* prog:leaf_entry: .*\\{ n = 2 }"))
                .anyMatch(line -> line.matches(".* dowse_frame: .*function = \"inner\".*"));
    }

    /** What two runs of a program have in common. */
    private static List<String> outline(Trace trace) {
        return trace.lines().stream()
                .filter(line -> line.has("ret"))
                .map(line -> List.of(
                                line.get("kind"),
                                line.get("name"),
                                line.get("depth"),
                                line.path("args"),
                                line.get("stack").findValues("function"),
                                line.get("stack").findValues("line"))
                        .toString())
                .toList();
    }

    @Test
    void aSummaryIsThatOfTheEventsThatAreSelected() throws Exception {
        record("-e", "call:workers:work(i=arg0),clone3", fixture("workers"), "threads", 500)
                .succeeds();
        List<JsonNode> calls = report("r").succeeds().trace().whole().all("call");
        JsonNode tid = calls.getFirst().get("tid");
        long total = calls.stream()
                .filter(call -> call.get("tid").equals(tid))
                .mapToLong(call -> call.get("duration_ns").asLong())
                .sum();

        assertThat(report("r", "-s", "-t", tid, "-e", "call:workers:work")
                        .succeeds()
                        .trace()
                        .all("summary"))
                .extracting(row ->
                        row.get("count").asInt() + " in " + row.get("total_ns").asLong())
                .containsExactly("1000 in " + total);
        assertThat(report("r", "-s", "--by", "i", "-e", "call:workers:*")
                        .succeeds()
                        .trace()
                        .all("summary"))
                .hasSize(500)
                .allMatch(row -> row.get("count").asInt() == 8);
        assertThat(count(babeltrace("r"), " workers:work_return: ")).isEqualTo(4000);
    }

    @Test
    void aProfileAddsUpTheWaitsAndSamplesThatWereRecorded() throws Exception {
        record("--off-cpu", "--on-cpu", "sh", "-c", "sleep 0.05; " + fixture("loop") + " 100000")
                .succeeds();
        List<JsonNode> events = report("r", "--events")
                .succeeds()
                .out()
                .lines()
                .map(Trace::parse)
                .toList();
        List<JsonNode> profile =
                report("r").succeeds().out().lines().map(Trace::parse).toList();

        assertThat(events)
                .noneMatch(event -> event.get("kind").asText().equals("syscall"))
                .anyMatch(event -> event.get("kind").asText().equals("offcpu")
                        && event.path("comm").asText().equals("sleep"));
        assertThat(sum(profile, "profile", "total_ns"))
                .isPositive()
                .isEqualTo(
                        sum(events, "offcpu|short_waits", "duration_ns") + sum(events, "sample|unsampled", "cpu_ns"));
        assertThat(babeltrace("r")).anyMatch(line -> line.matches(".* dowse_off_cpu: .*state = \"sleeping\".*"));
    }

    private static long sum(List<JsonNode> lines, String kinds, String field) {
        return lines.stream()
                .filter(line -> line.get("kind").asText().matches(kinds))
                .mapToLong(line -> line.get(field).asLong())
                .sum();
    }

    @Test
    void babeltraceTakesAnyNameAndAnyValue() throws Exception {
        Files.writeString(folder.resolve("odd.py"), """
        import ctypes, os
        ctypes.CDLL(None).prctl(15, b'\\xff"*/\\n\\\\')
        os.writev(os.open(b'\\xfe"\\n', os.O_CREAT | os.O_WRONLY), [b'a', b'\\0\\xff' * 50, b'b' * 50, b''])
        os.getpgid(0)
        """);
        record(
                        "-F",
                        "all",
                        "-e",
                        "writev,prctl",
                        "-e",
                        "call:libc:getpgid(struct=arg0, event=1, Bool=2, _x=3, id=4, arg0 + 5, arg0 - 5, bad=*(int *)8)",
                        "/usr/bin/python3",
                        "odd.py")
                .succeeds();
        assertThat(babeltrace("r"))
                .anyMatch(line -> line.contains("{ struct = 0x0, event = 1, Bool_2 = 2, _x = 3, id = 4, arg0_5 = ")
                        && line.contains("bad_unavailable = \"cannot read 0x8\""))
                .anyMatch(line -> line.contains(" syscall_entry_writev: ") && line.contains("iov_base_cut = 1"))
                .anyMatch(line -> line.contains(" x86_exceptions_page_fault_user: "));
        JsonNode call = report("r").succeeds().trace().all("call").getFirst();
        assertThat(call.get("comm").asText()).isEqualTo("\\xff\"*/\n\\");
        assertThat(call.get("args").fieldNames())
                .toIterable()
                .containsExactly("struct", "event", "Bool", "_x", "id", "arg0 + 5", "arg0 - 5", "bad");
    }

    @Test
    void aRecordingWithNoEventsHasItsHostAndItsClock() throws Exception {
        Job target = start("sh", "-c", "echo ready; read line").ready(1);
        record("-p", target.pid(), "-e", "mkdir").tracing().signal("INT").succeeds();
        assertThat(babeltrace("r")).isEmpty();
        Trace trace = report("r").succeeds().trace().whole();
        assertThat(trace.lines()).hasSize(2);

        JsonNode start = trace.lines().getFirst();
        long wallNanos = Duration.between(
                        Instant.EPOCH, Instant.parse(start.get("wall_time").asText()))
                .toNanos();
        assertThat(start("babeltrace2", "r", "-c", "sink.text.details")
                        .succeeds()
                        .out()
                        .replace(",", ""))
                .contains(
                        "kernel_release: " + start("uname", "-r").succeeds().out(),
                        "hostname: " + start("uname", "-n").succeeds().out())
                .contains("[" + start.get("time_ns") + " cycles " + wallNanos + " ns from origin]");
    }

    @Test
    void lossesAreCountedForOtherReadersToo() throws Exception {
        Job target = start(fixture("workers"), "once", 5000, "wait").ready(1);
        Job recorder = record("-p", target.pid(), "--buffer-size", "64K", "-e", "uprobe:workers:work")
                .tracing()
                .signal("STOP");
        recorder.until("stopped", () -> recorder.proc("status").contains("State:\tT"));
        target.go().succeeds();
        recorder.signal("CONT").succeeds();

        Trace trace = report("r").succeeds().trace();
        assertThat(trace.lost()).isPositive().isEqualTo(5000 - trace.delivered());
        assertThat(start("babeltrace2", "r").succeeds().err())
                .hasLineCount(1)
                .contains("Tracer discarded " + trace.lost() + " events");
    }

    @Test
    void whatCameBeforeAKillCanBeRead() throws Exception {
        Job target = start(fixture("workers"), "threads", 100, "wait").ready(1);
        Job recorder = record("-p", target.pid(), "-e", "call:workers:work").tracing();
        target.go().ready(2);
        recorder.until("wrote it all", () -> {
            try {
                Job reader = report("r");
                return reader.status() == 0 && reader.trace().delivered() == 400;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        assertThat(recorder.signal("KILL").status()).isEqualTo(137);
        target.go().succeeds();

        Job reader = report("r").succeeds();
        assertThat(reader.trace().all("call")).hasSize(400);
        assertThat(reader.err()).contains("r was cut short", "400 events delivered, an unknown number lost in 1 gap");
        assertThat(count(babeltrace("r"), "work_return")).isEqualTo(400);
    }

    /** The BPF programs sum short waits, and this thread never runs again to send them. */
    @Test
    void soCanTheWaitsOfAThreadThatHasGoneToSleep() throws Exception {
        String program = "import sys, time; print('ready', flush=True); input()\n"
                + "for _ in range(50): time.sleep(0.0001)\nprint('ready', flush=True); input()";
        Job target = start("/usr/bin/python3", "-c", program).ready(1);
        // However slow the machine, no sleep is to be an event of its own.
        Job recorder = record("-p", target.pid(), "--off-cpu", "--off-cpu-thresh", 60_000)
                .tracing();
        target.go().ready(2);
        LongSupplier sleeps = () -> {
            try {
                return report("r", "--events").succeeds().trace().all("short_waits").stream()
                        .filter(waits -> waits.toString().contains("clock_nanosleep"))
                        .mapToLong(waits -> waits.get("count").asLong())
                        .sum();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
        recorder.until("wrote the waits", () -> sleeps.getAsLong() >= 25);
        assertThat(recorder.signal("KILL").status()).isEqualTo(137);

        assertThat(sleeps.getAsLong()).isGreaterThanOrEqualTo(25);
    }

    @Test
    void aFullDiskStopsTheRecordingAndNotTheTarget() throws Exception {
        Job job = start(
                        "unshare",
                        "--mount",
                        "sh",
                        "-c",
                        "mkdir disk && mount -t tmpfs -o size=1M none disk && \"$0\" record -o disk/r sh -c '\"$0\" 100000; echo finished' \"$1\"; echo $?; cp -r disk/r .",
                        DOWSE,
                        fixture("loop"))
                .succeeds();
        assertThat(job.out()).isEqualTo("finished\n125\n");
        assertThat(job.err()).startsWith("dowse: cannot write to disk/r: the disk is nearly full");

        Job reader = report("r").succeeds();
        assertThat(reader.err()).contains("an unknown number lost in 1 gap");
        assertThat(reader.trace().all("syscall", "getppid"))
                .hasSizeGreaterThan(10_000)
                .hasSize((int) count(babeltrace("r"), "syscall_exit_getppid"));
    }

    @Test
    void piecesAreReadTogetherOrAlone() throws Exception {
        record("--rotate", "100K", "--keep", "3", "--stack", "-e", "getppid", fixture("loop"), 20_000)
                .succeeds();
        List<String> pieces =
                Stream.of(folder.resolve("r").toFile().list()).sorted().toList();
        assertThat(pieces).hasSize(3).doesNotContain("piece-000001");

        Trace all = report("r").succeeds().trace().whole();
        assertThat(all.all("exit")).hasSize(1);
        assertThat(count(babeltrace("r"), "syscall_exit_getppid")).isEqualTo(all.delivered());
        List<JsonNode> middle =
                report("r/" + pieces.get(1)).succeeds().trace().whole().all("syscall");
        assertThat(middle)
                .hasSizeGreaterThan(1000)
                .allMatch(call -> call.get("stack").findValuesAsText("function").contains("main"));
        assertThat(Collections.indexOfSubList(all.all("syscall"), middle)).isPositive();
    }
}
