package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.binary.ElfFile;
import dev.dowse.code.Imports;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A place where a thread may have to wait for the tracer, since what it is about to call takes a process's probes away;
 * see holds.c.
 *
 * @param cause one of the {@code UNBOUND_} constants
 */
public record Hold(long offset, int cause) {
    private static final Map<String, Integer> CAUSES = Map.of(
            "execve", Abi.UNBOUND_BEFORE_EXEC,
            "fexecve", Abi.UNBOUND_BEFORE_EXEC,
            "pthread_exit", Abi.UNBOUND_BEFORE_EXIT,
            "mprotect", Abi.UNBOUND_BY_MPROTECT,
            "mremap", Abi.UNBOUND_BY_MREMAP);

    private static final Set<String> MOVERS = Set.of("mprotect", "mremap");

    /** For probes that are bound to a process. */
    static List<Hold> inCLibrary(ElfFile elf) {
        return defined(elf, CAUSES.keySet()).toList();
    }

    /** For probes in every process that maps a file. Holds in the C library would be in all other processes too. */
    static List<Hold> inProbedFile(ElfFile elf) {
        Stream<Hold> imported = MOVERS.stream()
                .flatMap(name -> Imports.callsOf(elf, name).stream().flatMap(address -> at(elf, address, name)));
        return Stream.concat(defined(elf, MOVERS), imported).toList();
    }

    private static Stream<Hold> defined(ElfFile elf, Set<String> names) {
        return elf.symbols().functions().stream()
                .filter(function -> names.contains(function.name()))
                .flatMap(function -> at(elf, function.address(), function.name()))
                .distinct();
    }

    private static Stream<Hold> at(ElfFile elf, long address, String function) {
        return elf.codeOffset(address).stream()
                .mapToObj(offset -> new Hold(offset, requireNonNull(CAUSES.get(function))));
    }

    /** Whether it is there to keep the process alive, and not only to keep its calls from being missed. */
    public boolean movesCode() {
        return cause == Abi.UNBOUND_BY_MPROTECT || cause == Abi.UNBOUND_BY_MREMAP;
    }
}
