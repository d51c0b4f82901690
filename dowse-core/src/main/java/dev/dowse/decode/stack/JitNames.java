package dev.dowse.decode.stack;

import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.FileStatus;
import dev.dowse.linux.sys.TargetFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The names that one process has written for its compiled code, in /tmp/perf-PID.map. */
final class JitNames {
    /** The kernel stamps files by a clock that is up to a tick behind. */
    private static final long TICK_NANOS = 10_000_000;

    private static final int MOST_BYTES = 256 << 20;

    /** A file's time can lag the clock by a tick, and a process's start is known to a second. */
    private static final long SLACK_MILLIS = 2000;

    private final MappedFiles files;
    private final List<Integer> lineage;
    private final int innerPid;
    private final long born;
    private final PerfMap map = new PerfMap();
    private final Addresses<CodePoint> known = new Addresses<>();
    private final LongSupplier clock;
    private OptionalInt user = OptionalInt.empty();
    private Optional<Version> version = Optional.empty();

    /** The times, on the kernel's clock, of the record that is being read and of the last look at the file. */
    private long time = Long.MAX_VALUE;

    private long lastLook = Long.MIN_VALUE;
    private boolean isUsed;

    private record Version(FileTime modified, long size) {}

    JitNames(MappedFiles files, List<Integer> lineage, int innerPid, long born, LongSupplier clock) {
        this.clock = clock;
        this.files = files;
        this.lineage = lineage;
        this.innerPid = innerPid;
        this.born = born;
    }

    /**
     * Notes the process's user. It is called with each change to the process's code, since a server often gives up
     * root, and may have ended when its map is read.
     */
    void runsAs(OptionalInt present) {
        user = present;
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
        if (time >= map.settled()) {
            known.put(address, point);
        }
        return point;
    }

    /** Sets the time as of which names are looked up. True if the file may have changed unseen before that time. */
    boolean movesTo(long recordTime) {
        time = recordTime;
        return isUsed && time > lastLook;
    }

    /** The symbol at an address. Reads the file again if no name is known for the address. */
    Optional<PerfMap.Symbol> at(long address) {
        return map.find(address, time).or(() -> {
            reload();
            return map.find(address, time);
        });
    }

    void reload() {
        long before = lastLook;
        lastLook = clock.getAsLong();
        try (Descriptor folder = files.temporaryFolder(lineage).orElse(null);
                Descriptor found = folder == null
                        ? null
                        : TargetFiles.find(folder, "perf-" + innerPid + ".map", this::isItsOwn)
                                .orElse(null);
                Descriptor held = found == null
                        ? null
                        : TargetFiles.tryToOpen(found.path()).orElse(null)) {
            if (held != null) {
                read(held.path(), before);
            }
        }
    }

    /**
     * Whether a map file can be trusted: any user can put a file of that name in /tmp, or a second name for someone
     * else's.
     */
    private boolean isItsOwn(FileStatus file) {
        return file.isPlain()
                && file.links() == 1
                && (file.isOurs()
                        || user.equals(OptionalInt.of(file.owner()))
                        || new Task(lineage.getFirst()).user().equals(OptionalInt.of(file.owner())));
    }

    private void read(Path path, long lookBefore) {
        try (FileChannel file = FileChannel.open(path)) {
            long size = Math.min(file.size(), MOST_BYTES);
            FileTime modified = Files.getLastModifiedTime(path);
            Optional<Version> present = Optional.of(new Version(modified, size));
            // An older file was left by another process with this id.
            if (modified.toMillis() < born - SLACK_MILLIS || present.equals(version)) {
                return;
            }
            long ageMillis = Math.clamp(System.currentTimeMillis() - modified.toMillis(), 0, Integer.MAX_VALUE);
            long by = clock.getAsLong() - Math.max(0, ageMillis * 1_000_000 - TICK_NANOS);
            map.read(file, size, new PerfMap.Window(lookBefore, Math.max(by, lookBefore)));
            version = present;
            known.clear();
        } catch (IOException e) {
            // The frames stay without names.
        }
    }
}
