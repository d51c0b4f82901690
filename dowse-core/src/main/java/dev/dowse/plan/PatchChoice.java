package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Architecture;
import dev.dowse.arch.Detour;
import dev.dowse.arch.Exits;
import dev.dowse.arch.Patcher;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.language.expr.Evaluation;
import dev.dowse.language.expr.Routines;
import dev.dowse.plan.place.Inspection;
import dev.dowse.request.EventSpec;
import dev.dowse.wording.Suggestions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Divides one file's probes between patches and breakpoints. No instruction can have both. */
final class PatchChoice {
    private static final Set<Integer> AGENTS_STEPS = Set.of(
            Abi.STEP_END,
            Abi.STEP_CONSTANT,
            Abi.STEP_INPUT,
            Abi.STEP_SAVED,
            Abi.STEP_JUMP,
            Abi.STEP_JUMP_IF_ZERO,
            Abi.STEP_REQUIRE,
            Abi.STEP_EMIT);

    private static final Set<String> SHARERS = Set.of("vfork", "clone");
    private static final Set<String> SPAWNERS = Set.of("posix_spawn", "posix_spawnp", "system", "popen", "wordexp");

    /** What the C library calls in the child of posix_spawn. */
    private static final Pattern RUN_BY_SPAWN = Pattern.compile("_*(libc_|pthread_)?(f?exec|[eE]xit$|sig|sched_set"
            + "|set[sp]g?id|get(pgid|uid|gid|env|rlimit|dents)|close|open|dup2|fcntl|f?chdir|tcsetpgrp|ioctl|lseek"
            + "|str(n?len|chr|ncmp)|memp?(cpy|move|set)).*");

    /** These change the thread pointer or the thread that has it, or have a pause's breakpoint. */
    private static final Pattern CHANGE_THREADS =
            Pattern.compile("_*(libc_)?(v?fork|Fork|clone3?|arch_prctl|f?execve|pthread_exit)");

    private final Inspection file;
    private final Routines routines;
    private final Set<String> imports;
    private final boolean spawns;
    private final IdentityHashMap<PlacedProbe, Set<Long>> patched = new IdentityHashMap<>();
    private final Set<Long> breakpoints = new HashSet<>();
    private final Map<String, Set<String>> refusals = new LinkedHashMap<>();
    private List<Detour> detours = List.of();

    /** {@code imports} are those of all the target's files. */
    PatchChoice(Inspection file, Routines routines, Set<String> imports, List<PlacedProbe> probes) {
        this.file = file;
        this.routines = routines;
        this.imports = imports;
        this.spawns = holdsAnyOf(SPAWNERS);
        Optional<String> inFile = obstacleInFile();
        for (PlacedProbe probe : probes) {
            patched.put(probe, instructionsOf(probe));
            inFile.or(() -> obstacleAt(probe)).ifPresent(reason -> refuse(probe, reason));
        }
        if (!patched.isEmpty()) {
            findDetours();
        }
        refusals.forEach(
                (reason, names) -> file.notices().add(notice(Suggestions.few(names) + " in " + file.name(), reason)));
    }

    static String notice(String subject, String reason) {
        return "using breakpoints for " + subject + ": " + reason;
    }

    boolean isPatched(PlacedProbe probe) {
        return patched.containsKey(probe);
    }

    List<Detour> detours() {
        return detours;
    }

    /** A child of vfork has its parent's memory and thread pointer, so the agent would take its calls for the parent's. */
    private Optional<String> obstacleInFile() {
        ElfFile elf = file.file().elf();
        if (SHARERS.stream().anyMatch(elf.symbols().imports()::contains) || holdsAnyOf(SHARERS)) {
            return Optional.of(
                    "a child of vfork or clone may run that file's code, and cannot be told from its parent");
        }
        if (Loader.nameOf(file.name()).startsWith("ld-")) {
            return Optional.of("the loader runs before threads have their ids");
        }
        return elf.hasSection("__rseq_cs")
                ? Optional.of("the file has restartable sequences, which cannot be moved")
                : Optional.empty();
    }

    /** Whether the file has one of the C library's functions, and the target may call it. */
    private boolean holdsAnyOf(Set<String> functions) {
        return Loader.nameOf(file.name()).matches("libc[.-].*")
                ? functions.stream().anyMatch(imports::contains)
                : file.file().functions().all().stream().anyMatch(function -> functions.contains(function.name()));
    }

    private Optional<String> obstacleAt(PlacedProbe placed) {
        Probe probe = placed.probe();
        Evaluation evaluation = probe.evaluation();
        if ((probe.kind() != EventSpec.Probe.Kind.CALL && probe.kind() != EventSpec.Probe.Kind.UPROBE)
                || TlsProbes.roleOf(probe) != Abi.TLS_NONE) {
            return Optional.of("patches serve only call: and uprobe:");
        }
        int[] steps = IntStream.concat(routines.codesOf(evaluation.onEntry()), routines.codesOf(evaluation.onReturn()))
                .toArray();
        if (!IntStream.of(steps)
                .allMatch(code ->
                        AGENTS_STEPS.contains(code) || (code >= Abi.STEP_DIVIDE && code <= Abi.STEP_LESS_SIGNED))) {
            return Optional.of("a value is in memory, and patches read only registers; name the values that are"
                    + " wanted, as in FUNCTION(arg0)");
        }
        if (IntStream.of(steps).filter(code -> code == Abi.STEP_EMIT).count() > Abi.PATCH_VALUES) {
            return Optional.of("patches take at most " + Abi.PATCH_VALUES + " values");
        }
        long start = file.file()
                .functions()
                .covering(placed.address())
                .map(FunctionSymbol::address)
                .orElse(0L);
        List<String> names = new ArrayList<>(List.of(placed.place().name()));
        file.file().functions().startingAt(start).forEach(symbol -> names.add(symbol.name()));
        return names.stream()
                        .anyMatch(name -> CHANGE_THREADS.matcher(name).matches()
                                || (spawns && RUN_BY_SPAWN.matcher(name).matches()))
                ? Optional.of("a new thread or process may run that code, and cannot be told from its parent")
                : Optional.empty();
    }

    /** Every instruction that {@link Sites} may give a site for the sake of this probe. */
    private Set<Long> instructionsOf(PlacedProbe placed) {
        Set<Long> all = new HashSet<>(placed.jumpsBack());
        all.add(placed.address());
        if (placed.probe().opensCall()) {
            Exits exits = file.code().exitsOf(placed.place().address());
            all.addAll(exits.returns());
            all.addAll(exits.departures());
            all.addAll(exits.tailCalls().keySet());
        }
        if (placed.probe().evaluation().needsArrival()) {
            long entry =
                    placed.place().spot().instance().orElseThrow().outermost().entry();
            file.code().placeNear(entry).ifPresent(placement -> {
                all.add(placement.address());
                all.addAll(file.code().body(entry).jumpsInto(entry, placement.address()));
            });
        }
        return all;
    }

    private void refuse(PlacedProbe probe, String reason) {
        breakpoints.addAll(requireNonNull(patched.remove(probe)));
        refusals.computeIfAbsent(reason, _ -> new TreeSet<>()).add(probe.place().name());
    }

    private Set<Long> wanted() {
        return patched.values().stream().flatMap(Set::stream).collect(Collectors.toSet());
    }

    /** Each probe that is refused puts breakpoints in the way of others, so this goes on until none is. */
    private void findDetours() {
        Patcher.Search search = Architecture.HOST.patcher().search(file.code(), wanted());
        Patcher.Cover cover;
        do {
            while (refuseAt(breakpoints, "they share instructions with probes that need breakpoints")) {}
            cover = search.cover(wanted(), breakpoints);
        } while (refuseAt(cover.uncovered(), "there is no safe room for a jump at an entry or an exit"));
        detours = cover.detours();
    }

    private boolean refuseAt(Set<Long> instructions, String reason) {
        List<PlacedProbe> refused = patched.entrySet().stream()
                .filter(each -> each.getValue().stream().anyMatch(instructions::contains))
                .map(Map.Entry::getKey)
                .toList();
        refused.forEach(probe -> refuse(probe, reason));
        return !refused.isEmpty();
    }
}
