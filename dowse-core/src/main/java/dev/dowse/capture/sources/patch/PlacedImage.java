package dev.dowse.capture.sources.patch;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Patcher;
import dev.dowse.binary.elf.Extent;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.SharedMapping;
import dev.dowse.linux.sys.SystemException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * An agent's image as it is found in a process, whoever put it there. The process can forge one, but that makes dowse
 * change nothing but the process's own memory.
 *
 * @param extent the image with its gate
 * @param area the shared memory, if it is mapped
 * @param hasOwner whether a dowse that is still alive reads what the image reports
 */
record PlacedImage(Extent extent, Extent journal, Optional<Extent> area, boolean hasOwner) {
    private static final int MOST_WRITES = 1 << 21;
    private static final int MOST_IMAGES = 256;

    static List<PlacedImage> allIn(Task thread) {
        List<PlacedImage> found = new ArrayList<>();
        try (ProcessMemory memory = new ProcessMemory(thread)) {
            for (Task.Code code : thread.code()) {
                // The gate becomes a mapping of its own once it has been marked to be wiped.
                for (long start : List.of(code.start(), code.start() + Libc.PAGE_SIZE)) {
                    if (Task.isOwnMemory(code.path()) && code.contains(start) && found.size() < MOST_IMAGES) {
                        memory.read(start - Libc.PAGE_SIZE, Libc.PAGE_SIZE + Abi.Agent.BYTES)
                                .map(RemoteMemory::wrap)
                                .flatMap(head -> read(thread, start, head, code.end()))
                                .ifPresent(found::add);
                    }
                }
            }
        }
        return found;
    }

    private static Optional<PlacedImage> read(Task thread, long start, ByteBuffer head, long limit) {
        ByteBuffer header = head.slice(Libc.PAGE_SIZE, Abi.Agent.BYTES).order(head.order());
        long end = start + header.getInt(Abi.Agent.SIZE);
        if (header.getLong(Abi.Agent.MAGIC) != AgentImage.MAGIC || end <= start || end > limit) {
            return Optional.empty();
        }
        long journal = start + header.getInt(Abi.Agent.JOURNAL);
        long writes = Math.clamp(header.getInt(Abi.Agent.JOURNAL_COUNT), 0, MOST_WRITES);
        long address = header.getLong(Abi.Agent.AREA);
        Optional<Extent> area = Optional.of(new Extent(address, address + header.getLong(Abi.Agent.AREA_SIZE)))
                .filter(wanted -> thread.data().stream()
                        .anyMatch(mapping -> mapping.path().equals(SharedMapping.NAME)
                                && wanted.equals(new Extent(mapping.start(), mapping.end()))));
        // A child has its parent's area, and a gate of zeros.
        boolean hasOwner = head.getLong(0) != 0 && area.isPresent() && isLocked(thread, area.get());
        return Optional.of(new PlacedImage(
                new Extent(start - Libc.PAGE_SIZE, end),
                new Extent(journal, journal + writes * Abi.JournalEntry.BYTES),
                area,
                hasOwner));
    }

    static SharedMapping openArea(Task thread, Extent area) {
        return new SharedMapping(
                thread.file("map_files/" + Long.toHexString(area.start()) + "-" + Long.toHexString(area.end())),
                area.end() - area.start());
    }

    private static boolean isLocked(Task thread, Extent area) {
        try (SharedMapping shared = openArea(thread, area)) {
            return !shared.tryToLock();
        } catch (SystemException e) {
            return true;
        }
    }

    List<Patcher.Write> writes(RemoteMemory memory) {
        return memory.read(journal.start(), (int) (journal.end() - journal.start()))
                .map(Journal::read)
                .orElse(List.of());
    }
}
