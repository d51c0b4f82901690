package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Sessions;
import dev.dowse.e2e.support.Trace;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Flight recorders, in a session and in the foreground. */
class FlightTest extends Sessions {
    private static final String SLOW = HANDLE + " if duration > 200ms";

    private List<String> snapshots(String output) {
        return Stream.ofNullable(folder.resolve(output).toFile().list())
                .flatMap(Arrays::stream)
                .sorted()
                .toList();
    }

    @Test
    void aSnapshotStandsAloneAfterAHundredWraps() throws Exception {
        Job target = service();
        load("s", target, "snapshot", "started", "channel c", "buffer-size 256K", "event lseek," + HANDLE);
        press(target, "fm");
        // Under such a flood some may be lost, so the last ones come when that is over.
        session("status");
        press(target, "f");
        assertThat(snapshots("s")).isEmpty();
        session("snapshot", "record");

        Trace trace = report("s/snapshot-000001");
        List<Long> marks = numbers(trace, "offset");
        assertThat(marks)
                .hasSizeBetween(1000, 500_000 / 100)
                .isSorted()
                .endsWith(ranges(500_100, 500_200).toArray(Long[]::new));
        assertThat(numbers(trace, "n")).isEqualTo(ranges(500_100, 500_200));
        assertThat(babeltrace("s/snapshot-000001", "syscall_exit_lseek", trace.lost()))
                .hasSameSizeAs(marks);
    }

    @Test
    void aTriggerAndADeathEachTakeOne() throws Exception {
        Job target = service();
        session("create", "s", "-o", "s", "--snapshot", "-p", target.pid(), "--trigger", SLOW);
        session("enable-event", "-e", HANDLE + "(n) if n % 100 == 0", "-e", "lseek");
        session("start");
        press(target, "f");
        session("status");
        assertThat(snapshots("s")).isEmpty();
        press(target, "s");
        target.until(
                "triggered", () -> Job.read(folder.resolve("sessions/s.log")).contains("called handle"));
        press(target, "f");
        assertThat(target.type('c').status()).isEqualTo(128 + 4);
        assertThat(session("destroy").err()).contains("died of SIGILL");

        assertThat(snapshots("s")).containsExactly("snapshot-000001", "snapshot-000002");
        assertThat(numbers(report("s/snapshot-000001"), "n")).containsExactly(0L, 100L);
        Trace last = report("s/snapshot-000002");
        assertThat(numbers(last, "offset")).isEqualTo(ranges(0, 100, 101, 201));
        assertThat(last.all("exit")).hasSize(1);
    }

    @Test
    void inTheForegroundItKeepsOnlyTheLastOfTheTime() throws Exception {
        Job recorder = start(DOWSE, "record", "--flight", "1s", "-o", "r", "-e", "lseek", SERVICE)
                .ready(1);
        press(recorder, "f" + "s".repeat(8));
        assertThat(snapshots("r")).isEmpty();
        recorder.type('f').type('c');
        assertThat(recorder.status()).isEqualTo(128 + 4);

        assertThat(snapshots("r")).containsExactly("snapshot-000001");
        assertThat(numbers(report("r"), "offset")).isEqualTo(ranges(108, 208));
    }

    @Test
    void inTheForegroundATriggerDecidesWhetherAnythingIsWritten() throws Exception {
        for (String keys : List.of("f", "fs")) {
            Job recorder = start(
                            DOWSE, "record", "--flight", "1m", "--trigger", SLOW, "-o", keys, "-e", "lseek", SERVICE)
                    .ready(1);
            press(recorder, keys);
            recorder.type('q').succeeds();
        }
        assertThat(snapshots("f")).isEmpty();
        assertThat(numbers(report("fs"), "offset")).isEqualTo(ranges(0, 100));
    }
}
