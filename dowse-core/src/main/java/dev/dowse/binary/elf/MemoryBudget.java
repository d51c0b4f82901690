package dev.dowse.binary.elf;

import dev.dowse.linux.sys.FileStatus;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The memory that has been spent on one file, whose sizes are the target's to choose. All open files together get as
 * much as the JVM's heap may have, which by default is a quarter of the machine's memory or of its cgroup's limit.
 */
final class MemoryBudget implements AutoCloseable {
    static final long TOTAL = Runtime.getRuntime().maxMemory();

    private static final long ALWAYS_PLAUSIBLE = 64 << 20;

    /** The debug files of glibc, which are compressed and little else, grow up to 13 times. */
    private static final long MOST_GROWTH = 50;

    private static final AtomicLong TAKEN_BY_ALL = new AtomicLong();

    private final long stored;
    private long taken;

    MemoryBudget(long stored) {
        this.stored = stored;
    }

    /** Whether a file can really hold so much, and is not sparse or made to unpack beyond all reason. */
    static boolean isPlausible(long bytes, FileStatus file) {
        return isPlausible(bytes, file.stored());
    }

    private static boolean isPlausible(long bytes, long stored) {
        return bytes >= 0 && (bytes <= ALWAYS_PLAUSIBLE || bytes / MOST_GROWTH <= stored);
    }

    /** Asks for memory. Empty if it is granted; otherwise why not, and what to do. */
    Optional<String> take(long bytes) {
        if (!isPlausible(bytes, stored) || !isPlausible(taken + bytes, stored)) {
            return Optional.of(
                    wanted(bytes) + ", over " + MOST_GROWTH + " times what the file holds; if that is right, use"
                            + " a copy that is neither sparse nor compressed");
        }
        long before = TAKEN_BY_ALL.getAndUpdate(all -> bytes > TOTAL - all ? all : all + bytes);
        if (bytes > TOTAL - before) {
            return Optional.of(wanted(bytes) + ", and " + ((TOTAL - before) >> 20)
                    + " MB are left for such files; a larger heap allows more, as with DOWSE_JVM_OPTION=-Xmx16g");
        }
        taken += bytes;
        return Optional.empty();
    }

    private static String wanted(long bytes) {
        return "it would take " + Math.ceilDiv(bytes < 0 ? Long.MAX_VALUE : bytes, 1 << 20) + " MB of memory";
    }

    long taken() {
        return taken;
    }

    @Override
    public void close() {
        TAKEN_BY_ALL.addAndGet(-taken);
        taken = 0;
    }
}
