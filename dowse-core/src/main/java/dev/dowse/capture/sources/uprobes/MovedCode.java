package dev.dowse.capture.sources.uprobes;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.dowse.capture.rings.Threads;
import dev.dowse.capture.sources.uprobes.OriginalCode.Patch;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.Ptrace;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/**
 * The copy that a stopped thread has of code that it has just taken away. It is in the original's place already, or
 * elsewhere in memory, or in a file that the process has written.
 */
final class MovedCode {
    /**
     * The most bytes that are searched for a copy, while the process waits. Programs move their code as they start,
     * when they have far less.
     */
    private static final long MOST_SEARCHED = Integer.MAX_VALUE;

    private static final int MOST_WAITS = 1000;
    private static final long WAIT_NANOS = 200_000;

    private final Task thread;
    private final long start;
    private final OriginalCode original;
    private long searched;

    MovedCode(Task thread, long start, OriginalCode original) {
        this.thread = thread;
        this.start = start;
        this.original = original;
    }

    /** Puts the file's own bytes back where the copy has breakpoints. False if there is no copy. */
    boolean mend() throws IOException {
        try (FileChannel memory = FileChannel.open(thread.file("mem"), READ, WRITE)) {
            Optional<List<Patch>> patches = original.patchesAt(memory, start).or(() -> search(memory));
            if (patches.isPresent()) {
                writeEvenIfReadOnly(memory, patches.get());
                return true;
            }
        }
        boolean isFound = false;
        int pid = thread.process().orElse(thread).id();
        for (int number : thread.descriptors()) {
            Optional<Descriptor> writable = Ptrace.borrowIfWritable(pid, number);
            if (writable.isPresent()) {
                try (Descriptor file = writable.get()) {
                    isFound |= Files.isRegularFile(file.path()) && mend(file);
                }
            }
        }
        return isFound;
    }

    private Optional<List<Patch>> search(FileChannel memory) {
        return thread.data().stream()
                .sorted(Comparator.comparingLong(area -> area.end() - area.start()))
                .filter(area -> !area.path().startsWith("/") || Files.isRegularFile(area.link()))
                .filter(area -> hasTimeFor(area.end() - area.start()))
                .flatMap(area -> original.patchesWithin(memory, area.start(), area.end()).stream())
                .findFirst();
    }

    private boolean hasTimeFor(long size) {
        boolean fits = size <= MOST_SEARCHED - searched;
        searched += fits ? size : 0;
        return fits;
    }

    private boolean mend(Descriptor descriptor) throws IOException {
        try (FileChannel file = FileChannel.open(descriptor.path(), READ);
                Libc.Mappings mappings = new Libc.Mappings()) {
            long size = file.size();
            Optional<List<Patch>> patches = hasTimeFor(size) ? original.patchesWithin(file, 0, size) : Optional.empty();
            if (patches.isPresent()) {
                // A file of huge pages can be written in no other way.
                ByteBuffer content = mappings.map(descriptor.number(), 0, size, true);
                patches.get().forEach(patch -> content.put((int) patch.position(), patch.original()));
            }
            return patches.isPresent();
        }
    }

    /**
     * Debian's Linux 7.2 lets only a thread's ptracer write to read-only memory. A stopped thread notices nothing of
     * that.
     */
    private void writeEvenIfReadOnly(FileChannel memory, List<Patch> patches) throws IOException {
        try {
            write(memory, patches);
        } catch (IOException refusal) {
            FutureTask<Boolean> writing = new FutureTask<>(() -> {
                Ptrace.seize(thread.id());
                write(memory, patches);
                return true;
            });
            Threads.join(Threads.start("seize", writing));
            if (writing.state() != Future.State.SUCCESS) {
                throw new IOException(refusal.getMessage(), writing.exceptionNow());
            }
            // Java's thread has ended a moment before the kernel's.
            for (int i = 0;
                    i < MOST_WAITS
                            && !thread.field("status", "TracerPid").orElse("0").equals("0");
                    i++) {
                LockSupport.parkNanos(WAIT_NANOS);
            }
        }
    }

    private static void write(FileChannel memory, List<Patch> patches) throws IOException {
        for (Patch patch : patches) {
            memory.write(ByteBuffer.wrap(new byte[] {patch.original()}), patch.position());
        }
    }
}
