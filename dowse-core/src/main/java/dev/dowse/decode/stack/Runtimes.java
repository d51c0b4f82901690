package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Exports;
import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.decode.runtime.RuntimeReader;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.decode.runtime.hotspot.HotspotReader;
import dev.dowse.decode.runtime.python.PythonBuild;
import dev.dowse.decode.runtime.python.PythonReader;
import dev.dowse.decode.runtime.v8.V8Reader;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.SystemException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds out which files hold a runtime, and tells the BPF programs how to walk its frames. Any thread may use it. */
public final class Runtimes {
    private static final List<RuntimeReader> READERS = List.of(new HotspotReader(), new V8Reader(), new PythonReader());

    /** The most files that are remembered to hold no runtime. */
    private static final int MOST_FILES = 4096;

    /**
     * What a file has turned out to be.
     *
     * @param layout the number by which the BPF programs know a supported runtime
     * @param bias what is added to the file's addresses if its offset 0 is mapped at address 0
     */
    private record Examined(RuntimeReader.Finding finding, int layout, long bias) {
        static final Examined NOT_YET = new Examined(RuntimeReader.Nothing.NOT_YET, 0, 0);
    }

    /** The runtime of a process, or the lack of one. {@code path} is that of its file. */
    record Hosted(RuntimeReader.Finding finding, int layout, String path, long bias) {
        static final Hosted NONE = new Hosted(RuntimeReader.Nothing.OTHER, 0, "", 0);

        @Nullable
        RuntimeBuild build() {
            return finding instanceof RuntimeReader.Supported(RuntimeBuild build) ? build : null;
        }

        boolean isUndecided() {
            return finding == RuntimeReader.Nothing.NOT_YET;
        }

        private Claim claim() {
            return switch (finding) {
                case RuntimeReader.Supported(RuntimeBuild build) ->
                    build.generatesCode() ? Claim.GENERATES_CODE : Claim.INTERPRETS;
                case RuntimeReader.Unsupported _ -> Claim.UNSUPPORTED;
                case RuntimeReader.Nothing _ -> isUndecided() ? Claim.UNDECIDED : Claim.NONE;
            };
        }
    }

    /**
     * A process has one runtime: that of its files whose claim is last here. Without one that generates code, not even
     * the native frames beyond its frames could be found.
     */
    private enum Claim {
        NONE,
        UNSUPPORTED,
        INTERPRETS,
        UNDECIDED,
        GENERATES_CODE
    }

    private final Map<Mapping.File, Examined> files = new ConcurrentHashMap<>();
    private final Map<Integer, RuntimeBuild> builds = new ConcurrentHashMap<>();
    private @Nullable RuntimeTables tables;

    public Runtimes() {
        PythonBuild.all().forEach(build -> builds.put(build.minor(), build));
    }

    public synchronized void writeTo(RuntimeTables loaded) {
        tables = loaded;
        builds.forEach(loaded::putLayout);
        files.forEach((file, examined) -> {
            if (examined.layout() != 0) {
                loaded.putFile(file.identity(), examined.layout(), examined.bias());
            }
        });
    }

    /** Stops all writes to the tables. Call it before they are closed. */
    public synchronized void stop() {
        tables = null;
    }

    /** Whether a library's name says that it may hold a runtime. */
    public static boolean mayBeIn(String path) {
        String name = path.substring(path.lastIndexOf('/') + 1);
        for (RuntimeReader reader : READERS) {
            if (reader.mayBeIn(name)) {
                return true;
            }
        }
        return false;
    }

    @Nullable
    RuntimeBuild withLayout(int layout) {
        return builds.get(layout);
    }

    /**
     * A runtime whose file is out of reach is taken for what the BPF programs have walked it as. They know that from
     * another process with the same file, or from a Python's name.
     */
    Hosted asWalked(Hosted undecided, int layout) {
        RuntimeBuild build = withLayout(layout);
        return build == null ? undecided : new Hosted(new RuntimeReader.Supported(build), layout, undecided.path(), 0);
    }

    /** Whether a mapping's file has been examined already, and is no runtime. */
    public boolean isRuledOut(Mapping mapping) {
        return files.getOrDefault(mapping.file(), Examined.NOT_YET).finding() == RuntimeReader.Nothing.OTHER;
    }

    /** Looks for a runtime in a process's program or library. False if that has to be tried again a little later. */
    public boolean look(int pid, Mapping mapping) {
        return !find(List.of(pid), List.of(mapping), mapping.file()).isUndecided();
    }

    /**
     * Looks for a runtime in the files that a process is about to execute, the program first. One whose layout is in its
     * file is then known from the process's first instruction.
     */
    public void lookAhead(int pid, List<String> paths) {
        for (String path : paths) {
            if (path.equals(paths.getFirst()) || mayBeIn(path)) {
                examined(Mapping.ahead(path), List.of(pid));
            }
        }
    }

    /** Looks for a runtime among all that a process maps. */
    public void look(int pid, List<Mapping> mappings) {
        find(List.of(pid), mappings, null);
    }

    /**
     * The runtime of a process, which the BPF programs are told of if they do not know it. {@code lineage} is as in
     * {@link AddressSpace}. Where the {@code program} is not known, it is taken to be the first of the files.
     */
    Hosted find(List<Integer> lineage, Collection<Mapping> mappings, Mapping.@Nullable File program) {
        Mapping.File main = program;
        List<Mapping> candidates = new ArrayList<>();
        for (Mapping mapping : mappings) {
            main = main == null && mapping.isFile() ? mapping.file() : main;
            if (mapping.isFile() && (mapping.file().equals(main) || mayBeIn(mapping.path()))) {
                candidates.add(mapping);
            }
        }
        // V8 maps a small part of its file a second time.
        candidates.sort(Comparator.comparingLong(mapping -> mapping.start() - mapping.end()));
        Hosted best = Hosted.NONE;
        for (Mapping mapping : candidates) {
            Examined file = examined(mapping, lineage);
            Hosted found = new Hosted(
                    file.finding(), file.layout(), mapping.path(), mapping.start() - mapping.offset() + file.bias());
            if (found.claim().compareTo(best.claim()) > 0) {
                best = found;
                tell(lineage.getFirst(), mapping, found);
            }
        }
        return best;
    }

    private synchronized void tell(int pid, Mapping mapping, Hosted hosted) {
        if (tables == null || hosted.build() == null || !tables.putProcess(pid, hosted.layout(), hosted.bias())) {
            return;
        }
        // The process may have ended or called exec since it mapped the file, and then no hook would remove its entry.
        Task process = new Task(pid);
        if (process.liveThread().orElse(process).code().stream().noneMatch(code -> code.contains(mapping.start()))) {
            tables.removeProcess(pid);
        }
    }

    /** Two threads may examine one file at once, and find the same. A lock would let a slow thread delay a quick one. */
    private Examined examined(Mapping mapping, List<Integer> lineage) {
        Examined file = files.get(mapping.file());
        if (file == null) {
            file = examine(mapping, lineage);
            if (files.size() >= MOST_FILES) {
                files.values().removeIf(other -> other.layout() == 0);
            }
            if (file.finding() != RuntimeReader.Nothing.NOT_YET) {
                files.put(mapping.file(), file);
            }
        }
        return file;
    }

    private Examined examine(Mapping mapping, List<Integer> lineage) {
        Examined other = new Examined(RuntimeReader.Nothing.OTHER, 0, 0);
        try (ElfFile elf = FileSnapshots.openElf(mapping, lineage).orElse(null);
                ProcessMemory memory = new ProcessMemory(new Task(lineage.getFirst()))) {
            if (elf == null) {
                return Examined.NOT_YET;
            }
            long bias = elf.codeBias();
            TargetMemory process = mapping.isAhead() ? (_, _) -> Optional.empty() : memory::read;
            RuntimeReader.Loaded loaded =
                    new RuntimeReader.Loaded(elf, new Exports(elf), process, mapping.start() - mapping.offset() + bias);
            for (RuntimeReader reader : READERS) {
                RuntimeReader.Finding finding = reader.examine(loaded);
                if (finding != RuntimeReader.Nothing.OTHER) {
                    return finding instanceof RuntimeReader.Supported(RuntimeBuild build)
                            ? register(mapping, build, bias)
                            : new Examined(finding, 0, bias);
                }
            }
            return other;
        } catch (BinaryException | TargetMemory.Unreadable e) {
            return other;
        } catch (SystemException e) {
            return Examined.NOT_YET;
        }
    }

    private synchronized Examined register(Mapping mapping, RuntimeBuild build, long bias) {
        // Each container has a copy of the same build.
        int layout = builds.entrySet().stream()
                .filter(known -> known.getValue().equals(build))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElseGet(() -> Math.max(Abi.PYTHON_LAYOUTS, Collections.max(builds.keySet()) + 1));
        if (layout == Abi.RUNTIME_LAYOUTS) {
            String known = "at most " + (Abi.RUNTIME_LAYOUTS - Abi.PYTHON_LAYOUTS) + " builds in one trace";
            return new Examined(new RuntimeReader.Unsupported(build.language(), "yet another build", known), 0, bias);
        }
        boolean isNew = builds.putIfAbsent(layout, build) == null;
        if (tables != null) {
            if (isNew) {
                tables.putLayout(layout, build);
            }
            tables.putFile(mapping.identity(), layout, bias);
        }
        return new Examined(new RuntimeReader.Supported(build), layout, bias);
    }
}
