package dev.dowse.decode.stack;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.DebugSearch;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.SystemException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What is known of the files that processes map, as of the record that is being read. It belongs to one thread. */
final class CodeFiles implements AutoCloseable {
    /** Some files stay cached when no process maps them, since a shell runs the same programs again and again. */
    private static final int MOST_UNMAPPED = 256;

    private static final long RETRY_NANOS = 1_000_000_000;

    /** How often the unmapped files' memory is added up, at most. */
    private static final long SUM_NANOS = 20_000_000;

    private record Failure(int pid, long nextTry) {}

    private final FileSnapshots snapshots;
    private final Stacks.Options options;
    private final Consumer<String> notices;
    private final Map<Mapping.File, Optional<CodeFile>> opened = new HashMap<>();
    private final Map<Mapping.File, Failure> failures = new HashMap<>();
    private final Map<Mapping.File, Integer> mappings = new HashMap<>();

    /** The cached files that no process maps, oldest first. */
    private final Set<Mapping.File> unmapped = new LinkedHashSet<>();

    private boolean hasNewlyUnmapped;
    private long nextSum = Long.MIN_VALUE;

    CodeFiles(FileSnapshots snapshots, Stacks.Options options, Consumer<String> notices) {
        this.snapshots = snapshots;
        this.options = options;
        this.notices = notices;
    }

    void mapped(Mapping mapping) {
        if (mapping.isFile() && mappings.merge(mapping.file(), 1, Integer::sum) == 1) {
            unmapped.remove(mapping.file());
        }
    }

    void unmapped(Mapping mapping) {
        if (mapping.isFile()
                && mappings.computeIfPresent(mapping.file(), (_, count) -> count == 1 ? null : count - 1) == null) {
            hasNewlyUnmapped |= unmapped.add(mapping.file());
        }
    }

    /** Drops the oldest unmapped files while they exceed the limits. {@code time} is that of the record. */
    void evict(long time) {
        if (!hasNewlyUnmapped || (unmapped.size() <= MOST_UNMAPPED && time < nextSum)) {
            return;
        }
        nextSum = time + SUM_NANOS;
        hasNewlyUnmapped = false;
        long bytes = unmapped.stream().mapToLong(this::memoryOf).sum();
        for (Iterator<Mapping.File> files = unmapped.iterator();
                files.hasNext() && (unmapped.size() > MOST_UNMAPPED || bytes > FileSnapshots.SPARE_BYTES); ) {
            Mapping.File file = files.next();
            if (snapshots.forget(file, time)) {
                bytes -= memoryOf(file);
                files.remove();
                opened.getOrDefault(file, Optional.empty()).ifPresent(CodeFile::close);
                opened.remove(file);
                failures.remove(file);
            }
        }
    }

    private long memoryOf(Mapping.File file) {
        return opened.getOrDefault(file, Optional.empty()).map(CodeFile::memory).orElse(0L);
    }

    /** The code of a mapping of a file or of the vDSO; empty if it cannot be read. */
    Optional<CodeFile> of(Mapping mapping, List<Integer> lineage) {
        Optional<CodeFile> file = opened.get(mapping.file());
        // A file that was out of reach may have been read for a later process, or be within reach of this one.
        if (file == null || (file.isEmpty() && (snapshots.isAhead(mapping.file()) || isDue(mapping, lineage)))) {
            failures.remove(mapping.file());
            file = open(mapping, lineage).map(object -> new CodeFile(object, notices));
            opened.put(mapping.file(), file);
        }
        return file;
    }

    /** When another try to read an unreadable file may succeed; empty if the fault is in the file itself. */
    Optional<Long> nextTry(Mapping mapping) {
        return Optional.ofNullable(failures.get(mapping.file())).map(Failure::nextTry);
    }

    private boolean isDue(Mapping mapping, List<Integer> lineage) {
        Failure last = failures.get(mapping.file());
        return last != null
                && (last.pid() != lineage.getFirst() || options.clock().getAsLong() >= last.nextTry());
    }

    private Optional<ObjectFile> outOfReach(Mapping mapping, List<Integer> lineage) {
        failures.put(
                mapping.file(), new Failure(lineage.getFirst(), options.clock().getAsLong() + RETRY_NANOS));
        return Optional.empty();
    }

    private Optional<ObjectFile> open(Mapping mapping, List<Integer> lineage) {
        List<String> roots = Stream.of(
                        lineage.stream().map(pid -> "/proc/" + pid + "/root"),
                        snapshots.images.having(mapping).stream(),
                        Stream.of(""))
                .flatMap(some -> some)
                .toList();
        DebugSearch search = new DebugSearch(roots, options.debugFolders(), options.asksDebuginfod());
        try {
            return mapping.isFile()
                    ? snapshots
                            .take(mapping, lineage)
                            .map(snapshot -> ObjectFile.openLazily(snapshot.open(), search))
                            .or(() -> outOfReach(mapping, lineage))
                    : Optional.of(ObjectFile.of(ownVdso(), Mapping.VDSO));
        } catch (BinaryException e) {
            if (e.isTooLarge()) {
                notices.accept(String.valueOf(e.getMessage()));
            }
            return Optional.empty();
        } catch (SystemException | IOException e) {
            return outOfReach(mapping, lineage);
        }
    }

    /** The image of dowse's own vDSO, which is the same in every 64-bit process. */
    private static byte[] ownVdso() throws IOException {
        Task.Code vdso = Task.self().code().stream()
                .filter(code -> code.path().equals(Mapping.VDSO))
                .findFirst()
                .orElseThrow(() -> new IOException("this process has no vDSO"));
        try (RandomAccessFile memory = new RandomAccessFile("/proc/self/mem", "r")) {
            byte[] image = new byte[(int) (vdso.end() - vdso.start())];
            memory.seek(vdso.start());
            memory.readFully(image);
            return image;
        }
    }

    @Override
    public void close() {
        opened.values().forEach(file -> file.ifPresent(CodeFile::close));
    }
}
