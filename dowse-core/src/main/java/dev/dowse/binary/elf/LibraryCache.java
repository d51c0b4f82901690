package dev.dowse.binary.elf;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.dowse.linux.sys.HostAbi;
import dev.dowse.linux.sys.TargetFiles;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** glibc's /etc/ld.so.cache: the libraries that the loader finds without being told where. */
public final class LibraryCache {
    private static final byte[] MAGIC = "glibc-ld.so.cache1.1".getBytes(US_ASCII);
    private static final int LARGEST = 16 << 20;
    private static final int COUNT = 20;
    private static final int ENTRIES = 48;
    private static final int ENTRY_SIZE = 24;

    private LibraryCache() {}

    /**
     * Maps each library's name to its files: several if there are builds for newer processors. Empty without a cache.
     */
    public static Map<String, List<String>> read(Path file) {
        Map<String, List<String>> libraries = new LinkedHashMap<>();
        byte[] bytes = TargetFiles.startOf(file, LARGEST);
        // Before glibc 2.32, a table in an older format comes first.
        int start = IntStream.rangeClosed(0, bytes.length - ENTRIES)
                .filter(at -> Arrays.equals(bytes, at, at + MAGIC.length, MAGIC, 0, MAGIC.length))
                .findFirst()
                .orElse(-1);
        if (start < 0) {
            return libraries;
        }
        ByteBuffer cache =
                ByteBuffer.wrap(bytes).slice(start, bytes.length - start).order(ByteOrder.LITTLE_ENDIAN);
        int count = Math.min(cache.getInt(COUNT), (cache.limit() - ENTRIES) / ENTRY_SIZE);
        StringTable names = new StringTable(cache, cache);
        for (int i = 0; i < count && !names.isSpent(); i++) {
            int at = ENTRIES + i * ENTRY_SIZE;
            if (cache.getInt(at) == HostAbi.LIBRARY_CACHE_FLAGS) {
                libraries
                        .computeIfAbsent(names.at(cache.getInt(at + 4)), name -> new ArrayList<>())
                        .add(names.at(cache.getInt(at + 8)));
            }
        }
        return libraries;
    }
}
