package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Prometheus;
import dev.dowse.e2e.support.Sessions;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.DoubleSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Recordings on a disk of 2M, which is mounted in a namespace of the test's own. */
class FullDiskTest extends Sessions {
    private static final String NEARLY_FULL = "the disk is nearly full";

    private List<Object> inside = List.of();

    /** The way to the disk from outside that namespace. */
    private Path disk = Path.of("");

    @BeforeEach
    void mountDisk() throws IOException {
        Job holder = start(
                        "unshare",
                        "--mount",
                        "sh",
                        "-c",
                        "mkdir disk && mount -t tmpfs -o size=2M none disk && echo ready && read line")
                .ready(1);
        inside = List.of("nsenter", "--mount", "--root", "--wd", "--target", holder.pid());
        disk = Path.of("/proc/" + holder.pid() + "/cwd/disk");
    }

    private Job dowseInside(Object... arguments) throws IOException {
        return start(inside, DOWSE, List.of(arguments));
    }

    /** Only the session's process has to see the disk. */
    private Job loadInside(Job target, String... lines) throws IOException {
        String text =
                "session s\noutput disk/s\npid %d\nstarted\n%s\n".formatted(target.pid(), String.join("\n", lines));
        return dowseInside("session", "load", Files.writeString(folder.resolve("s.session"), text))
                .succeeds();
    }

    private long free() {
        return disk.toFile().getUsableSpace();
    }

    /** As another program might. */
    private void fillAllBut(int bytes) throws IOException {
        Files.write(disk.resolve("other"), new byte[(int) free() - bytes]);
    }

    private void makeRoom() throws IOException {
        Files.delete(disk.resolve("other"));
    }

    private static void assertFails(Job command, String... words) {
        assertThat(command.status()).as(command.err()).isEqualTo(125);
        assertThat(command.out() + command.err()).contains(words).doesNotContain(" 0 lost");
    }

    @Test
    void aSessionStopsWhileThereIsRoomAndStartsAgain() throws Exception {
        Job target = service();
        fillAllBut(1 << 20);
        loadInside(target, "channel a", "event lseek", "channel b", "event lseek", "rotate 64K");
        press(target, "m");

        Job status = begin("status");
        assertFails(status, "session s: failed", "disk/s/a: " + NEARLY_FULL, "disk/s/b: " + NEARLY_FULL);
        assertThat(free()).isBetween(128L << 10, 256L << 10);
        assertThat(session("list").out()).containsPattern("s +failed ");
        Trace trace = report(disk.resolve("s/a"));
        assertThat(trace.lines().toString())
                .contains("the disk was nearly full")
                .doesNotContain("cut short");
        assertThat(status.out()).contains("a: enabled, discard; " + trace.delivered() + " events delivered");
        assertThat(begin("start").status()).isEqualTo(2);

        makeRoom();
        session("start");
        press(target, "f");
        assertThat(session("stop").err()).contains("1 gap").doesNotContain(" 0 lost");
        assertThat(numbers(report(disk.resolve("s/b")), "offset"))
                .endsWith(ranges(500_000, 500_100).toArray(Long[]::new));
    }

    @Test
    void aSessionGoesOnExportingWhatItCannotWrite() throws Exception {
        Job target = service();
        String metrics =
                Prometheus.targetOf(loadInside(target, "prometheus :0", "channel c", "rotate 1M", "event " + HANDLE));
        DoubleSupplier calls = () -> Prometheus.scrape(metrics).sum("dowse_probe_hits_total");
        fillAllBut(0);
        press(target, "ff");
        assertFails(begin("rotate"), "it is only exported until 'dowse session start'");
        assertThat(begin("start").status()).isEqualTo(2);
        double before = calls.getAsDouble();
        press(target, "f");
        assertThat(calls.getAsDouble()).isEqualTo(before + 100);
        assertFails(begin("status"), "session s: failed");

        makeRoom();
        session("start");
        press(target, "f");
        assertThat(calls.getAsDouble()).isEqualTo(before + 200);
        session("stop");
        assertThat(numbers(report(disk.resolve("s/c")), "n"))
                .endsWith(ranges(300, 400).toArray(Long[]::new))
                .doesNotContain(200L);
    }

    @Test
    void aSessionFailsWhenOthersFillItsDisk() throws Exception {
        Job target = service();
        loadInside(target, "channel c", "event lseek");
        press(target, "f");
        session("status");
        fillAllBut(0);
        press(target, "ff");

        assertFails(begin("rotate"), "cannot write to " + folder.resolve("disk/s/c"));
        assertFails(begin("stop"), "channel c has failed");
        assertThat(session("list").out()).containsPattern("s +failed ");
        assertThat(babeltrace(disk.resolve("s/c"), "syscall_exit_lseek")).hasSizeBetween(100, 299);
    }

    @Test
    void eventsInMemoryWaitThereForRoom() throws Exception {
        Job target = service();
        loadInside(target, "channel c", "overwrite", "event lseek");
        press(target, "f");
        fillAllBut(100 << 10);
        assertFails(begin("destroy"), NEARLY_FULL, "its events are only in memory");
        assertFails(begin("stop"), NEARLY_FULL);
        assertThat(disk.resolve("s")).isEmptyDirectory();

        makeRoom();
        session("stop");
        assertThat(numbers(report(disk.resolve("s")).whole(), "offset")).isEqualTo(ranges(0, 100));
    }

    @Test
    void aSnapshotThatFailsLeavesNothingOfAnyChannel() throws Exception {
        Job target = service();
        loadInside(target, "snapshot", "channel small", "event read", "channel large", "buffer-size 1M", "event lseek");
        press(target, "m");
        fillAllBut(1 << 20);

        assertFails(begin("snapshot"), "disk/s/snapshot-000001", NEARLY_FULL);
        assertThat(disk.resolve("s")).isEmptyDirectory();
        assertFails(begin("status"), "session s: failed");

        makeRoom();
        session("snapshot");
        assertThat(session("list").out()).containsPattern("s +started ");
    }

    @Test
    void recordLeavesRoomToo() throws Exception {
        assertFails(
                dowseInside("record", "-o", "disk/r", fixture("loop"), 100_000),
                "cannot write to disk/r: " + NEARLY_FULL);
        assertThat(free()).isGreaterThan(128 << 10);
        assertThat(babeltrace(disk.resolve("r"), "dowse_lost")).hasSize(1);

        Job refused = dowseInside("record", "-o", "disk/next", "echo", "started");
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.out()).isEmpty();
        dowseInside("record", "-o", "disk/r", "--force", "true").succeeds();
    }

    @Test
    void soDoesATriggerInTheForeground() throws Exception {
        assertFails(
                dowseInside(
                        "record",
                        "--flight",
                        "1h",
                        "--trigger",
                        "mkdir",
                        "-o",
                        "disk/box",
                        "sh",
                        "-c",
                        "\"$0\" 100000; mkdir made",
                        fixture("loop")),
                "disk/box/snapshot-000001",
                NEARLY_FULL);
        assertThat(disk.resolve("box")).isEmptyDirectory();
    }
}
