package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Sessions;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** SIGKILL can come between two writes, or within one at the end of any page. What it leaves can be read. */
class KilledRecorderTest extends Sessions {
    private static final int PAGE = 4096;

    /** Cuts a file at each page's end, from the last to the first. Gives the lines that babeltrace2 prints each time. */
    private List<Long> linesAfterEachCut(String name) throws IOException {
        Path file = folder.resolve("r").resolve(name);
        byte[] whole = Files.readAllBytes(file);
        List<Long> lines = new ArrayList<>();
        for (int size = whole.length / PAGE * PAGE; size > 0; size -= PAGE) {
            Files.write(file, Arrays.copyOf(whole, size));
            lines.add(start("babeltrace2", "r").succeeds().out().lines().count());
        }
        return lines;
    }

    @Test
    void aWriteCanStopAtTheEndOfAnyPage() throws Exception {
        start(DOWSE, "record", "-o", "r", fixture("loop"), 1000).succeeds();
        assertThat(linesAfterEachCut("stream_0")).hasSizeGreaterThan(10).doesNotHaveDuplicates();
        assertThat(report("r").lines().toString()).contains("the recording was cut short");

        // A class is declared before its first event is written.
        start("sh", "-c", "rm r/stream_*").succeeds();
        assertThat(linesAfterEachCut("metadata")).hasSizeGreaterThan(2).containsOnly(0L);
    }

    /** The options make strace kill dowse as it enters a syscall. */
    private void recordUntilKilled(List<Object> options, Object... arguments) throws IOException {
        Job job = start(
                "strace",
                "-f",
                "-o",
                "/dev/null",
                options,
                INSTALLED + "/bin/dowse",
                "record",
                "-o",
                "r",
                List.of(arguments));
        assertThat(job.status()).as(job.err()).isEqualTo(137);
    }

    private static List<Object> atWrite(int number, Path file) {
        return List.of("-P", file, "-e", "inject=write,pwrite64:signal=KILL:when=" + number);
    }

    /** The stream's first write is its empty packet, and the next four are for the events. */
    @ParameterizedTest
    @ValueSource(ints = {3, 4, 5})
    void anEventOfSeveralPagesIsThereWholeOrNotAtAll(int write) throws Exception {
        recordUntilKilled(
                atWrite(write, folder.resolve("r/stream_0")),
                List.of("--string-limit", 10_000, "-e", "write"),
                List.of("dd", "if=/dev/zero", "of=/dev/null", "bs=10000", "count=3", "status=none"));

        Trace trace = report("r");
        assertThat(trace.lines().toString()).contains("the recording was cut short");
        assertThat(babeltrace("r", "syscall_exit_write")).hasSameSizeAs(trace.all("syscall"));
    }

    @Test
    void aPieceCanBeKilledAsItBegins() throws Exception {
        Path piece = folder.resolve("r/piece-000002");
        recordUntilKilled(
                List.of(atWrite(1, piece.resolve("metadata")), "-P", piece.resolve(".metadata")),
                List.of("--rotate", "64K", "--keep", 1, "-e", "getppid", fixture("loop"), 5000));

        assertThat(babeltrace("r", "syscall_exit_getppid"))
                .hasSizeGreaterThan(500)
                .hasSameSizeAs(report("r").all("syscall"));
        start(DOWSE, "record", "-o", "r", "--force", "true").succeeds();
    }

    @Test
    void aSnapshotThatIsKilledSaysThatItIsCutShort() throws Exception {
        Path piece = folder.resolve("r/snapshot-000001/piece-000003");
        recordUntilKilled(
                List.of(atWrite(1, piece.resolve("metadata")), "-P", piece.resolve("stream_0")),
                List.of("--flight", "1h", "--max-size", "256K", "-e", "getppid", fixture("loop"), 5000));

        Trace trace = report("r");
        assertThat(trace.lines().toString()).contains("the recording was cut short");
        assertThat(babeltrace("r", "syscall_exit_getppid")).isNotEmpty().hasSameSizeAs(trace.all("syscall"));
    }
}
