package dev.dowse.decode.stack;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.event.Stack;
import dev.dowse.event.Wait;
import dev.dowse.linux.proc.Task;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The code of one process, as of the record that is being read. */
final class AddressSpace {
    private static final int ANCESTORS_KEPT = 8;
    private static final long RUNTIME_RETRY_NANOS = 20_000_000;

    /** The process, then its ancestors, which may outlive it and share its root. */
    final List<Integer> lineage;

    final JitNames jit;

    /** The stacks that the BPF programs have walked, by their fingerprints. */
    final Addresses<Stack> walked = new Addresses<>();

    /** The stacks that have been named, by their frames. They end with the process, whose addresses they hold. */
    final Addresses<Stacks.Known> named = new Addresses<>();

    /** What the addresses that threads have waited for are in. */
    final Addresses<Wait.Variable> variables = new Addresses<>();

    private final MappedFiles files;
    private final CodeFiles codeFiles;
    private final NavigableMap<Long, Mapping> mappings = new TreeMap<>();
    private final Addresses<CodePoint> afterCalls = new Addresses<>();
    private final Addresses<CodePoint> instructions = new Addresses<>();
    private Mapping.@Nullable File program;
    private boolean awaitsProgram;
    private final Runtimes runtimes;
    private Runtimes.@Nullable Hosted runtime;
    private long nextLookForRuntime;

    /** When to try again for a file that was out of reach; the largest long if none was. */
    private long nextTry = Long.MAX_VALUE;

    /** {@code born} is when the process began to run its program, in milliseconds of the wall clock. */
    AddressSpace(
            int pid,
            int innerPid,
            long born,
            @Nullable AddressSpace parent,
            MappedFiles files,
            CodeFiles codeFiles,
            LongSupplier clock) {
        this.files = files;
        this.codeFiles = codeFiles;
        this.runtimes = files.runtimes();
        this.lineage = new ArrayList<>(List.of(pid));
        for (int ancestor : parent == null ? List.<Integer>of() : parent.lineage) {
            if (ancestor != pid && lineage.size() < ANCESTORS_KEPT) {
                lineage.add(ancestor);
            }
        }
        this.jit = new JitNames(files, lineage, innerPid, born, clock);
    }

    int pid() {
        return lineage.getFirst();
    }

    /** Whether the process has ended since the record that is being read, as a short-lived one usually has. */
    boolean hasEnded() {
        return files.isEnding(lineage.getFirst());
    }

    Collection<Mapping> mappings() {
        return mappings.values();
    }

    /** After an exec, the first file to be added is the program. */
    void expectProgram() {
        awaitsProgram = true;
    }

    void inherit(AddressSpace parent) {
        parent.mappings().forEach(this::add);
        program = parent.program;
    }

    boolean hasFileAt(long address) {
        Mapping found = at(address);
        return found != null && found.isFile();
    }

    /**
     * Adds a mapping in place of whatever it overlaps. A program cannot be unloaded, so memory in place of its code is
     * a copy.
     */
    void add(Mapping added) {
        Mapping below = at(added.start());
        if (below != null && below.file().equals(program) && Task.isOwnMemory(added.path())) {
            if (added.end() > below.end()) {
                add(added.part(below.end(), added.end()));
            }
            return;
        }
        if (awaitsProgram && added.isFile()) {
            awaitsProgram = false;
            program = added.file();
        }
        if (added.isFile() && (added.file().equals(program) || Runtimes.mayBeIn(added.path()))) {
            runtime = null;
        }
        boolean replaces = false;
        for (Map.Entry<Long, Mapping> entry;
                (entry = mappings.lowerEntry(added.end())) != null
                        && entry.getValue().end() > added.start(); ) {
            Mapping old = requireNonNull(mappings.remove(entry.getKey()));
            codeFiles.unmapped(old);
            replaces |= old.isFile() || added.isFile();
            if (old.end() > added.end()) {
                put(old.part(added.end(), old.end()));
            }
            if (old.start() < added.start()) {
                put(old.part(old.start(), added.start()));
            }
        }
        put(added);
        if (replaces) {
            forgetNames();
        }
    }

    private void forgetNames() {
        afterCalls.clear();
        instructions.clear();
        walked.clear();
        named.clear();
        variables.clear();
    }

    void tryAgainAt(long time) {
        nextTry = Math.min(nextTry, time);
    }

    /** Call before each stack, with its time: drops the cached names when an unreadable file is due another try. */
    void moveTo(long time) {
        if (time >= nextTry) {
            nextTry = Long.MAX_VALUE;
            forgetNames();
        }
    }

    /** The process's runtime, for a stack that was taken at a time and with a layout. */
    Runtimes.Hosted runtime(long time, int layout) {
        // A runtime that could not be read has been since, if the BPF programs have its layout.
        if (runtime == null
                || (runtime.isUndecided() && (time >= nextLookForRuntime || layout >= Abi.PYTHON_LAYOUTS))) {
            runtime = runtimes.find(lineage, mappings.values(), program);
            nextLookForRuntime = time + RUNTIME_RETRY_NANOS;
        }
        return runtime.isUndecided() ? runtimes.asWalked(runtime, layout) : runtime;
    }

    /** Whether an address is in code whose frames the process's runtime walks. */
    boolean isGenerated(long address) {
        RuntimeBuild build = runtime == null ? null : runtime.build();
        Mapping mapping = build != null && build.generatesCode() ? at(address) : null;
        if (runtime == null || build == null || mapping == null) {
            return false;
        }
        return mapping.path().equals(runtime.path())
                ? build.isGeneratedAt(address - mapping.start() + mapping.offset())
                : mapping.path().isEmpty();
    }

    private void put(Mapping mapping) {
        mappings.put(mapping.start(), mapping);
        codeFiles.mapped(mapping);
    }

    /** Releases the mappings. The address space must not be used afterwards. */
    void end() {
        mappings.values().forEach(codeFiles::unmapped);
    }

    @Nullable
    Mapping at(long address) {
        Map.Entry<Long, Mapping> entry = mappings.floorEntry(address);
        return entry != null && address < entry.getValue().end() ? entry.getValue() : null;
    }

    /** The nearest code of a file below an address. A file's data follows its code. */
    Optional<Mapping> fileBelow(long address) {
        return mappings.headMap(address, false).descendingMap().values().stream()
                .filter(Mapping::isFile)
                .findFirst();
    }

    /** The cache of code points in files: the one for return addresses, or the one for other instructions. */
    Addresses<CodePoint> known(boolean afterCall) {
        return afterCall ? afterCalls : instructions;
    }
}
