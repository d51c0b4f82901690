package dev.dowse.binary.elf;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LibraryCacheTest {
    @TempDir
    Path folder;

    /** Each entry's path starts one byte further into the text, and its name five bytes after that. */
    private Path cache(int entries, String text) throws IOException {
        int strings = 48 + 24 * entries;
        ByteBuffer bytes = ByteBuffer.allocate(strings + text.length() + 1).order(ByteOrder.LITTLE_ENDIAN);
        bytes.put("glibc-ld.so.cache1.1".getBytes(US_ASCII)).putInt(entries);
        for (int i = 0; i < entries; i++) {
            bytes.position(48 + 24 * i).putInt(0x0303).putInt(strings + i + 5).putInt(strings + i);
        }
        return Files.write(
                folder.resolve("cache"),
                bytes.put(strings, text.getBytes(US_ASCII)).array());
    }

    @Test
    void aNameCanBeTheEndOfItsPath() throws IOException {
        assertThat(LibraryCache.read(cache(1, "/lib/libm.so.6")))
                .isEqualTo(Map.of("libm.so.6", List.of("/lib/libm.so.6")));
    }

    @Test
    void namesThatOverlapDoNotMakeGigabytesOfOneMegabyte() throws IOException {
        Path file = cache(40_000, "x".repeat(60_000));
        assertThat(LibraryCache.read(file).keySet().stream()
                        .mapToLong(String::length)
                        .sum())
                .isBetween(1L, 16 * Files.size(file));
    }
}
