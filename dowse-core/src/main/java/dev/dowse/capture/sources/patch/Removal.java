package dev.dowse.capture.sources.patch;

import dev.dowse.arch.Patcher.Position;
import dev.dowse.arch.Patcher.Write;
import dev.dowse.arch.ThreadRegisters.Syscall;
import dev.dowse.binary.elf.Extent;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.SystemException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Takes images out of a process, with their jumps. It goes by what it finds there, so it serves alike for this trace's
 * own, for those of a dowse that was killed, and for what a killed removal has left.
 */
public final class Removal {
    /** The agent's return address is this near to the stack pointer while it has called the vDSO. */
    private static final int VDSO_FRAME = 256;

    private final StoppedProcess stopped;
    private final List<PlacedImage> images;

    /** Prepares to remove the images that have no owner. */
    Removal(StoppedProcess stopped) {
        this(stopped, image -> !image.hasOwner());
    }

    private Removal(StoppedProcess stopped, Predicate<PlacedImage> isUnwanted) {
        this.stopped = stopped;
        this.images =
                PlacedImage.allIn(stopped.thread()).stream().filter(isUnwanted).toList();
    }

    /** Removes what a dead dowse has left in a process, and gives what the user should know of its patches. */
    public static Optional<String> ofOrphans(Task process) {
        List<PlacedImage> found = PlacedImage.allIn(process.liveThread().orElse(process));
        String subject = "process " + process.id();
        if (found.stream().anyMatch(PlacedImage::hasOwner)) {
            return Optional.of("warning: another dowse has patched " + subject
                    + ", and no probe can go into the pages that it has changed; end that trace first");
        }
        if (found.isEmpty()) {
            return Optional.empty();
        }
        try {
            of(process, image -> !image.hasOwner());
            return Optional.of("removed the patches that an earlier dowse had left in " + subject);
        } catch (SystemException e) {
            return Optional.of("warning: " + subject + " keeps some of an earlier dowse's patches: " + e.getMessage());
        }
    }

    static void of(Task process, Predicate<PlacedImage> isUnwanted) {
        boolean _ = StoppedProcess.during(process, stopped -> {
            new Removal(stopped, isUnwanted).perform();
            return true;
        });
    }

    void perform() {
        if (images.isEmpty()) {
            return;
        }
        List<Write> writes = images.stream()
                .flatMap(image -> image.writes(stopped.memory()).stream())
                .toList()
                .reversed();
        writes.stream().filter(write -> !write.isIsland()).forEach(this::undo);
        Set<Long> islands =
                writes.stream().filter(Write::isIsland).map(Write::address).collect(Collectors.toSet());
        Vdso vdso = Vdso.in(stopped.thread());
        boolean isVacant = stopped.runUntil(() -> Whereabouts.in(stopped).all().stream()
                .noneMatch(position -> islands.contains(position.instruction()) || isInside(position, vdso)));
        if (isVacant) {
            writes.stream().filter(Write::isIsland).forEach(this::undo);
        }
        protect(writes);
        if (!isVacant) {
            throw new SystemException("a thread may yet return into dowse's code, which therefore stays mapped");
        }
        // An image is how a later dowse finds the area, so the area goes first.
        images.stream().flatMap(image -> image.area().stream()).distinct().forEach(this::unmap);
        images.forEach(image -> unmap(image.extent()));
    }

    /** The bytes are others if the write was never made, or if the file has been unloaded since. */
    private void undo(Write write) {
        if (stopped.memory().holds(write.address(), write.patched())) {
            stopped.memory().write(write.address(), write.original().asReadOnlyByteBuffer());
        }
    }

    private boolean isInImage(long address) {
        return images.stream().anyMatch(image -> image.extent().contains(address));
    }

    private boolean isInside(Position position, Vdso vdso) {
        if (!vdso.contains(position.instruction())) {
            return isInImage(position.instruction());
        }
        return stopped.memory().read(position.stack(), VDSO_FRAME).stream()
                .anyMatch(frame -> IntStream.range(0, VDSO_FRAME / Long.BYTES)
                        .anyMatch(word -> isInImage(frame.getLong(word * Long.BYTES))));
    }

    private void protect(List<Write> writes) {
        List<Extent> runs = Journal.pagesOf(writes.stream()
                .filter(write -> write.isIsland() || stopped.memory().holds(write.address(), write.original()))
                .mapToLong(Write::address));
        for (Task.Code code : stopped.thread().writableCode()) {
            for (Extent run : runs) {
                long start = Math.max(run.start(), code.start());
                long end = Math.min(run.end(), code.end());
                if (start < end && !Task.isOwnMemory(code.path())) {
                    stopped.call(Syscall.MPROTECT, start, end - start, Installation.READ_AND_EXECUTE);
                }
            }
        }
    }

    private void unmap(Extent extent) {
        stopped.call(Syscall.MUNMAP, extent.start(), extent.end() - extent.start());
    }
}
