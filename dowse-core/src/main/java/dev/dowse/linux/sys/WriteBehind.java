package dev.dowse.linux.sys;

import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Keeps all but the end of a large output out of the page cache. Gigabytes of trace would push the target's own files
 * out of it, and memory that has just been freed is cheaper to write to. A thread of its own waits for the disk, so the
 * writer never does.
 */
public final class WriteBehind implements AutoCloseable {
    /** So much of a file's end stays cached, for whoever follows it or reads a small one next. */
    private static final long KEPT = 32 << 20;

    private static final long STEP = 8 << 20;
    private static final int POSIX_FADV_DONTNEED = 4;

    private final Path file;

    /** Its thread starts with the first step, so a small output has none. */
    private final ExecutorService adviser = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().name("dowse-writeback").daemon().factory());

    private long advised;

    /** {@code file} is a descriptor's path, which must stay open for as long as this does. */
    public WriteBehind(Path file) {
        this.file = file;
    }

    public synchronized void grewTo(long size) {
        while (size >= advised + STEP + KEPT && !adviser.isShutdown()) {
            advised += STEP;
            long end = advised;
            adviser.execute(() -> dropUpTo(end));
        }
    }

    /** The advice starts to write dirty pages and drops only clean ones, so each step also covers those before it. */
    private void dropUpTo(long end) {
        reopen().ifPresent(opened -> {
            try (opened) {
                Libc.C.call("posix_fadvise", opened.number(), 0, end, POSIX_FADV_DONTNEED);
            }
        });
    }

    private synchronized Optional<Descriptor> reopen() {
        return adviser.isShutdown() ? Optional.empty() : TargetFiles.tryToOpen(file);
    }

    /** A step that is under way ends by itself. Waiting for it would hold up a recording as it rotates. */
    @Override
    public synchronized void close() {
        adviser.shutdown();
    }
}
