package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.ElfFile;
import java.util.List;
import java.util.Map;

/**
 * A place where a thread may have to wait for the tracer, since what it is about to call takes a process's probes away;
 * see pauses.c.
 *
 * @param cause one of the {@code UNBOUND_} constants
 */
public record PauseSite(long offset, int cause) {
    private static final Map<String, Integer> CAUSES = Map.of(
            "execve", Abi.UNBOUND_BEFORE_EXEC,
            "fexecve", Abi.UNBOUND_BEFORE_EXEC,
            "pthread_exit", Abi.UNBOUND_BEFORE_EXIT);

    static List<PauseSite> inCLibrary(ElfFile elf) {
        return CAUSES.keySet().stream()
                .sorted()
                .flatMap(name -> elf.functions().holding(name).stream())
                .filter(function -> CAUSES.containsKey(function.name()))
                .flatMap(function -> elf.codeOffset(function.address()).stream()
                        .mapToObj(offset -> new PauseSite(offset, requireNonNull(CAUSES.get(function.name())))))
                .distinct()
                .toList();
    }
}
