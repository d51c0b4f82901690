package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import dev.dowse.binary.dwarf.SourceFrame;
import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.decode.runtime.RuntimeReader;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.linux.proc.Task;
import dev.dowse.wording.Setting;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Turns the BPF programs' records of mappings and stacks into named stacks. It belongs to one thread. */
public final class Stacks implements AutoCloseable {
    static final String TOO_DEEP = "more frames than " + Setting.MAX_STACK;

    private static final int MOST_WALKED = 4096;
    private static final int MOST_WALKED_FRAMES = 1024;

    /** What the remembered stacks may hold together, in frames. */
    private static final int MOST_FRAMES_KEPT = 1 << 20;

    /** {@code probes} gives the source's own frames at each probe, by its index. {@code clock} is that of the records. */
    public record Options(
            int maxFrames,
            boolean keepsRuntimeFrames,
            List<Path> debugFolders,
            boolean asksDebuginfod,
            IntFunction<List<SourceFrame>> probes,
            LongSupplier clock) {}

    /** A stack that has been named, with what it was made from. */
    static final class Known {
        final CodePoint[] points;
        final long[] kernel;
        final int probe;
        final @Nullable String cut;
        final Stack stack;

        Known(CodePoint[] points, long[] kernel, int probe, @Nullable String cut, Stack stack) {
            this.points = points;
            this.kernel = kernel;
            this.probe = probe;
            this.cut = cut;
            this.stack = stack;
        }
    }

    private final MappedFiles files;
    private final Options options;
    private final CodeFiles codeFiles;
    private final CodePoints code;
    private final Unwinder unwinder;
    private final CodeTable runtimeCode;
    private final WalkedFrames walkedFrames;
    private final GeneratedRuns generatedRuns;
    private final InterpretedRuns interpretedRuns;
    private final Consumer<String> notices;
    private final KernelNames kernelNames;
    private final StackCopy copy = new StackCopy();
    private final LastCopies lastCopies = new LastCopies();
    private final Map<Integer, AddressSpace> spaces = new HashMap<>();
    private final Addresses<Known> knownInKernel = new Addresses<>();
    private int framesKept;

    /** {@code notices} may get the same message more than once. */
    public Stacks(MappedFiles files, UnwindRuleCache unwindRules, Options options, Consumer<String> notices) {
        this.files = files;
        this.options = options;
        this.codeFiles = new CodeFiles(files.snapshots, options, notices);
        this.code = new CodePoints(files, codeFiles);
        this.unwinder = new Unwinder(code, unwindRules);
        this.runtimeCode = new CodeTable(files.runtimes());
        this.walkedFrames = new WalkedFrames(runtimeCode, copy);
        this.generatedRuns = new GeneratedRuns(unwinder, walkedFrames, copy);
        this.interpretedRuns = new InterpretedRuns(unwinder, walkedFrames);
        this.notices = notices;
        this.kernelNames = new KernelNames(notices);
    }

    /** Applies a {@code struct mapping} record to its process's address space. */
    public void change(ByteBuffer data, int at, int length) {
        int pid = data.getInt(at + Abi.Header.PID);
        int innerPid = data.getInt(at + Abi.Mapping.INNER_PID);
        long born = System.currentTimeMillis()
                - (options.clock().getAsLong() - data.getLong(at + Abi.Header.TIME)) / 1_000_000;
        files.reached(pid);
        switch (data.getInt(at + Abi.Mapping.CHANGE)) {
            case Abi.MAPPING_EXECUTED -> {
                AddressSpace fresh =
                        new AddressSpace(pid, innerPid, born, spaces.get(pid), files, codeFiles, options.clock());
                fresh.expectProgram();
                end(spaces.put(pid, fresh));
            }
            case Abi.MAPPING_FORKED -> {
                AddressSpace parent = spaceOf(data.getInt(at + Abi.Mapping.PARENT));
                AddressSpace child = new AddressSpace(pid, innerPid, born, parent, files, codeFiles, options.clock());
                child.inherit(parent);
                end(spaces.put(pid, child));
            }
            case Abi.MAPPING_ENDED -> {
                end(spaces.remove(pid));
                files.ended(pid);
            }
            default -> {
                Mapping mapping = Mapping.of(data, at, length);
                if (data.getShort(at + Abi.Mapping.IS_AMID_FILE) == 0
                        || !spaceOf(pid).hasFileAt(mapping.start())) {
                    spaceOf(pid).add(mapping);
                }
            }
        }
        AddressSpace changed = spaces.get(pid);
        if (changed != null) {
            changed.jit.runsAs(OptionalInt.of((int) data.getLong(at + Abi.Mapping.USER)));
        }
        codeFiles.evict(data.getLong(at + Abi.Header.TIME));
    }

    /** Takes a {@code struct code}, which comes ahead of the first stack that has that code. */
    public void describe(ByteBuffer data, int at, int length) {
        FilesOfProcess own = new FilesOfProcess(
                spaceOf(data.getInt(at + Abi.Header.PID)),
                data.getLong(at + Abi.Header.TIME),
                data.getChar(at + Abi.Code.LAYOUT));
        runtimeCode.add(data, at, length, own);
    }

    private static void end(@Nullable AddressSpace space) {
        if (space != null) {
            space.end();
        }
    }

    /** Forgets all mappings, so that each process is looked at again, when changes may have been missed. */
    public void forgetMappings() {
        spaces.values().forEach(AddressSpace::end);
        spaces.clear();
        files.forgetLearned();
    }

    private AddressSpace spaceOf(int pid) {
        return spaces.computeIfAbsent(pid, key -> {
            Task process = new Task(pid);
            AddressSpace space = new AddressSpace(
                    pid, process.innerId(), process.startMillis(), null, files, codeFiles, options.clock());
            space.jit.runsAs(process.user());
            files.mappingsOf(pid).forEach(space::add);
            return space;
        });
    }

    /** The function at an address of a process, as of the record that is being read. */
    public Optional<String> functionAt(int pid, long address) {
        CodePoint point = code.at(spaceOf(pid), address, false);
        return point == null ? Optional.empty() : point.frames().getLast().function();
    }

    public ProcessData dataOf(int pid) {
        return new ProcessData(spaceOf(pid), codeFiles);
    }

    public Optional<String> kernelFunctionAt(long address) {
        return kernelNames.functionAt(address);
    }

    /** Unwinds and names a {@code struct stack}. A stack that comes again is the same instance. */
    public Stack read(ByteBuffer data, int at) {
        lastCopies.point(copy, data, at);
        if (copy.has(Abi.STACK_KERNEL_ONLY | Abi.STACK_DOUBTED)) {
            unwinder.clear();
            unwinder.cut = copy.has(Abi.STACK_KERNEL_ONLY) ? null : "a change to the process's code was lost";
            return find(knownInKernel, Runtimes.Hosted.NONE);
        }
        AddressSpace space = spaceOf(data.getInt(at + Abi.Header.PID));
        boolean isWalked = copy.has(Abi.STACK_WALKED);

        Stack stack = isWalked ? space.walked.get(copy.id()) : null;
        return stack != null ? stack : unwind(space, isWalked);
    }

    private Stack unwind(AddressSpace space, boolean isWalked) {
        code.refresh(space, copy.field(Abi.Header.TIME));
        Runtimes.Hosted runtime = space.runtime(copy.field(Abi.Header.TIME), copy.layout());
        if (runtime.finding() instanceof RuntimeReader.Unsupported(String language, String what, String known)) {
            notices.accept(runtime.path() + " is " + what + ", so its stacks have no " + language
                    + " frames; those are read from " + known);
        }
        // Hidden frames do not count against the limit, so a runtime's stack is only cut to it when it is named.
        boolean isMixed = runtime.build() != null || copy.layout() != 0;
        unwinder.maxFrames = isMixed ? Math.max(options.maxFrames(), Abi.MAX_WALKED_FRAMES) : options.maxFrames();
        if (isMixed) {
            unwindMixed(space, runtime);
        } else if (isWalked) {
            unwinder.retrace(copy, space);
        } else {
            unwinder.unwind(copy, space);
        }
        Stack stack = find(space.named, runtime);
        // A stack with JIT-compiled code is not cached, since the names of such code change.
        if (isWalked
                && unwinder.count <= MOST_WALKED_FRAMES
                && Arrays.stream(unwinder.points, 0, unwinder.count).noneMatch(CodePoint::isCompiled)) {
            if (space.walked.size() >= MOST_WALKED) {
                space.walked.clear();
            }
            space.walked.put(copy.id(), stack);
        }
        return stack;
    }

    private void unwindMixed(AddressSpace space, Runtimes.Hosted runtime) {
        RuntimeBuild build = runtime.build();
        // Python's layout is first guessed from a file's name.
        boolean isRead = build != null && copy.layout() == runtime.layout();
        boolean interprets = build != null && !build.generatesCode();
        walkedFrames.begin(build);
        generatedRuns.unwind(space, isRead && !interprets);
        if (build != null && interprets) {
            walkedFrames.begin(build);
            interpretedRuns.interleave(build, isRead);
        }
    }

    /** The named stack for the frames that have just been unwound, from the cache if it is there. */
    private Stack find(Addresses<Known> known, Runtimes.Hosted runtime) {
        long hash = copy.probe();
        for (int i = 0; i < unwinder.count; i++) {
            hash = (hash + unwinder.points[i].serial) * 0x9e3779b97f4a7c15L;
        }
        hash = copy.withKernelFrames(hash);
        Known found = known.get(hash);
        if (found == null || !isPresent(found)) {
            found = name(runtime);
            framesKept += unwinder.count + copy.kernelDepth() + 1;
            if (framesKept > MOST_FRAMES_KEPT) {
                knownInKernel.clear();
                spaces.values().forEach(space -> space.named.clear());
                framesKept = 0;
            }
            known.put(hash, found);
        }
        return found.stack;
    }

    private boolean isPresent(Known found) {
        boolean same = found.probe == copy.probe()
                && Objects.equals(found.cut, unwinder.cut)
                && found.kernel.length == copy.kernelDepth()
                && Arrays.equals(found.points, 0, found.points.length, unwinder.points, 0, unwinder.count);
        for (int i = 0; i < found.kernel.length && same; i++) {
            same = found.kernel[i] == copy.kernelFrame(i);
        }
        return same;
    }

    private Known name(Runtimes.Hosted runtime) {
        CodePoint[] points = Arrays.copyOf(unwinder.points, unwinder.count);
        long[] kernel = new long[copy.kernelDepth()];
        Arrays.setAll(kernel, copy::kernelFrame);
        List<SourceFrame> atProbe =
                copy.probe() < 0 ? List.of() : options.probes().apply(copy.probe());
        List<Frame> frames = new ArrayList<>(2 * points.length);
        List<CodePoint> rest = Arrays.asList(points);
        // The probed function is shown even if it is a runtime's own.
        if (copy.probe() >= 0 && !rest.isEmpty()) {
            frames.addAll(
                    atProbe.isEmpty()
                            ? points[0].frames()
                            : CodeFile.withSource(points[0].frames().getLast(), atProbe));
            rest = rest.subList(1, rest.size());
        }
        RuntimeBuild build = runtime.build();
        if (build == null || options.keepsRuntimeFrames()) {
            rest.forEach(point -> frames.addAll(point.frames()));
        } else {
            frames.addAll(ProgramFrames.of(rest, build, runtime.path()));
        }
        boolean isTooDeep = frames.size() > options.maxFrames();
        Stack stack = new Stack(
                isTooDeep ? frames.subList(0, options.maxFrames()) : frames,
                Optional.ofNullable(isTooDeep ? TOO_DEEP : unwinder.cut),
                kernel.length == 0 ? List.of() : kernelNames.frames(kernel));
        return new Known(points, kernel, copy.probe(), unwinder.cut, stack);
    }

    @Override
    public void close() {
        codeFiles.close();
    }
}
