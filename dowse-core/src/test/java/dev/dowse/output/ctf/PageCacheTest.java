package dev.dowse.output.ctf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.dowse.OutputFile;
import dev.dowse.event.Value;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A large output leaves only its end in the page cache. */
class PageCacheTest {
    private static final int MEGABYTE = 1 << 20;

    @TempDir
    Path parent;

    private interface Writer {
        void writeSome() throws IOException;
    }

    @BeforeEach
    void needsADisk() throws IOException {
        assumeFalse(Files.getFileStore(parent).type().equals("tmpfs"), "a file in memory has no other place");
    }

    @Test
    void aRecording() throws Exception {
        Path folder = parent.resolve("r");
        Map<String, Value> values = Map.of("text", new Value.Text("x".repeat(16_000)));
        AtomicInteger count = new AtomicInteger();
        try (RecordingSink sink = Recordings.sink(folder, Bounds.UNBOUNDED)) {
            Writer spans = () -> {
                long nanos = Recordings.START + count.incrementAndGet() * 1000L;
                sink.span(MadeSpan.syscall("write", 10, nanos, nanos + 500, values));
            };
            spans.writeSome();
            assertOnlyTheEndStays(folder.resolve("stream_0"), spans);
        }
    }

    @Test
    void anOutputFile() throws Exception {
        Path path = parent.resolve("trace.txt");
        try (OutputFile file = OutputFile.open(path)) {
            OutputStream out = file.begin(_ -> {});
            assertOnlyTheEndStays(path, () -> out.write(new byte[MEGABYTE]));
        }
    }

    private static void assertOnlyTheEndStays(Path path, Writer writer) throws Exception {
        try (FileChannel file = FileChannel.open(path)) {
            growTo(36, file, writer);
            // Only a page that is on the disk can be dropped, and the disk may be slow.
            file.force(false);
            growTo(50, file, writer);
            Instant deadline = Instant.now().plus(Duration.ofMinutes(1));
            while (isCached(12, file) && Instant.now().isBefore(deadline)) {
                Thread.sleep(10);
            }
            assertThat(isCached(12, file)).isFalse();
            assertThat(isCached(48, file)).isTrue();
        }
    }

    private static void growTo(int megabytes, FileChannel file, Writer writer) throws IOException {
        while (file.size() < (long) megabytes * MEGABYTE) {
            writer.writeSome();
        }
    }

    private static boolean isCached(int megabyte, FileChannel file) throws IOException {
        return file.map(FileChannel.MapMode.READ_ONLY, (long) megabyte * MEGABYTE, MEGABYTE)
                .isLoaded();
    }
}
