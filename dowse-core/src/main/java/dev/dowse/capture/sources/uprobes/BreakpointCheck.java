package dev.dowse.capture.sources.uprobes;

import dev.dowse.arch.Architecture;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Libc;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Looks whether a file's breakpoints really are in a process. The kernel puts them only in that very file's pages, and
 * says nothing if the process runs a copy, or another file of the same name.
 */
record BreakpointCheck(int pid, GuardedFile file, List<Long> offsets) {
    private static final int MOST_LOOKED_AT = 64;

    /** Code is moved and replaced in whole pages, so some breakpoints stand for all. */
    static BreakpointCheck of(int pid, GuardedFile file, List<Long> offsets) {
        List<Long> onePerPage = List.copyOf(offsets.stream()
                .sorted()
                .collect(Collectors.toMap(
                        offset -> offset / Libc.PAGE_SIZE, Function.identity(), (first, _) -> first, TreeMap::new))
                .values());
        int step = Math.max(1, Math.ceilDiv(onePerPage.size(), MOST_LOOKED_AT));
        return new BreakpointCheck(
                pid,
                file,
                IntStream.range(0, onePerPage.size())
                        .filter(i -> i % step == 0)
                        .mapToObj(onePerPage::get)
                        .toList());
    }

    /** Why breakpoints are missing from the process; empty if none is missing. */
    Optional<MissingProbes.Cause> absence() {
        Task thread = new Task(pid).liveThread().orElse(new Task(pid));
        List<Task.Code> starts = thread.mappings().stream()
                .filter(mapping -> mapping.offset() == 0 && mapping.path().equals(file.name()))
                .toList();
        return file.probedPath().filter(_ -> !starts.isEmpty()).flatMap(path -> {
            List<Task.Code> code = thread.code();
            try (ElfFile elf = ElfFile.open(path, file.name())) {
                // A small file's first page is mapped once for each segment, and the first has the lowest address.
                long bias = elf.biases(starts.getFirst().start(), 0).findFirst().orElse(0);
                return offsets.stream()
                        .flatMap(offset ->
                                absenceAt(thread, code, elf.codeAddress(offset).orElseThrow() + bias).stream())
                        .findFirst();
            }
        });
    }

    private Optional<MissingProbes.Cause> absenceAt(Task thread, List<Task.Code> code, long address) {
        return code.stream()
                .filter(mapping -> mapping.contains(address))
                .filter(mapping ->
                        Task.isOwnMemory(mapping.path()) || mapping.path().equals(file.name()))
                .filter(_ -> ProcessMemory.read(thread, address, 1)
                        .filter(first -> !Architecture.HOST.startsProbe(first[0]))
                        .isPresent())
                .findFirst()
                .map(mapping -> Task.isOwnMemory(mapping.path())
                        ? MissingProbes.Cause.moved(pid, file.name())
                        : MissingProbes.Cause.copied(pid, file.name()));
    }
}
