package dev.dowse.stack;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.sys.Descriptor;
import dev.dowse.sys.FileStatus;
import dev.dowse.sys.TargetFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names that one process has written for its compiled code, in /tmp/perf-PID.map. */
final class JitNames {
    private static final long RELOAD_NANOS = 200_000_000;
    private static final int MOST_BYTES = 256 << 20;
    private static final int LONGEST_LINE = 1 << 16;
    private static final int MOST_SYMBOLS = 1 << 20;

    /** A file's time can lag the clock by a tick, and a process's start is known to a second. */
    private static final long SLACK_MILLIS = 2000;

    private static final Pattern LINE = Pattern.compile("(?:0x)?(\\p{XDigit}{1,16}) +(?:0x)?(\\p{XDigit}{1,16}) +(.+)");

    record Symbol(long start, long end, String name) {}

    private final MappedFiles files;
    private final List<Integer> lineage;
    private final int innerPid;
    private final long born;
    private final NavigableMap<Long, Symbol> symbols = new TreeMap<>();
    private final Addresses<CodePoint> known = new Addresses<>();
    private @Nullable FileTime version;
    private long bytesRead;
    private long lastReload;
    private boolean isUsed;

    JitNames(MappedFiles files, List<Integer> lineage, int innerPid, long born) {
        this.files = files;
        this.lineage = lineage;
        this.innerPid = innerPid;
        this.born = born;
    }

    int innerPid() {
        return innerPid;
    }

    @Nullable
    CodePoint known(long address) {
        return known.get(address);
    }

    CodePoint remember(long address, CodePoint point) {
        isUsed = true;
        known.put(address, point);
        return point;
    }

    boolean isDue(long now) {
        boolean due = isUsed && now - lastReload >= RELOAD_NANOS;
        lastReload = due ? now : lastReload;
        return due;
    }

    /** Looks at the file again if it has no name for the address. */
    Optional<Symbol> at(long address) {
        return find(address).or(() -> {
            reload();
            return find(address);
        });
    }

    private Optional<Symbol> find(long address) {
        return Optional.ofNullable(symbols.floorEntry(address))
                .map(Map.Entry::getValue)
                .filter(symbol -> address < symbol.end());
    }

    /** The next reading starts from the top, as it must when the file is written anew. */
    void forget() {
        symbols.clear();
        version = null;
        bytesRead = 0;
    }

    void reload() {
        try (Descriptor folder = files.temporaryFolder(lineage).orElse(null);
                Descriptor found = folder == null
                        ? null
                        : TargetFiles.find(folder, "perf-" + innerPid + ".map", this::isItsOwn)
                                .orElse(null);
                Descriptor held = found == null
                        ? null
                        : TargetFiles.tryToOpen(found.path()).orElse(null)) {
            if (held != null) {
                read(held.path());
            }
        }
    }

    /** Any user can put a file of that name in /tmp, or a second name for someone else's. */
    private boolean isItsOwn(FileStatus file) {
        return file.isPlain()
                && file.links() == 1
                && (file.isOurs() || files.userOf(lineage.getFirst()).stream().allMatch(user -> user == file.owner()));
    }

    private void read(Path path) {
        try {
            FileTime modified = Files.getLastModifiedTime(path);
            long size = Math.min(Files.size(path), MOST_BYTES);
            // An older file was left by another process with this id.
            if (modified.toMillis() < born - SLACK_MILLIS || (modified.equals(version) && size == bytesRead)) {
                return;
            }
            if (size <= bytesRead) {
                forget();
            }
            try (InputStream in = Files.newInputStream(path)) {
                in.skipNBytes(bytesRead);
                readLines(in, size);
            }
            version = modified;
            known.clear();
        } catch (IOException e) {
            // The frames stay without names.
        }
    }

    /** Up to the last whole one. */
    private void readLines(InputStream in, long size) throws IOException {
        byte[] block = new byte[LONGEST_LINE];
        int filled = 0;
        for (int count;
                (count = in.read(block, filled, (int) Math.min(block.length, size - bytesRead) - filled)) > 0; ) {
            filled += count;
            int whole = filled;
            while (whole > 0 && block[whole - 1] != '\n') {
                whole--;
            }
            new String(block, 0, whole, UTF_8).lines().forEach(this::add);
            int used = whole == 0 && filled == block.length ? filled : whole;
            System.arraycopy(block, used, block, 0, filled - used);
            filled -= used;
            bytesRead += used;
        }
    }

    /** A later line takes the place of those that it overlaps. */
    private void add(String line) {
        Matcher parts = LINE.matcher(line);
        if (parts.matches()) {
            long start = Long.parseUnsignedLong(parts.group(1), 16);
            long end = start + Math.max(1, Long.parseUnsignedLong(parts.group(2), 16));
            find(start).ifPresent(old -> symbols.remove(old.start()));
            if (end > start && symbols.size() < MOST_SYMBOLS) {
                symbols.subMap(start, end).clear();
                symbols.put(start, new Symbol(start, end, parts.group(3)));
            }
        }
    }
}
