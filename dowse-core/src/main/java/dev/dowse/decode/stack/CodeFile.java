package dev.dowse.decode.stack;

import dev.dowse.arch.Architecture;
import dev.dowse.arch.FrameRule;
import dev.dowse.arch.MachineCode;
import dev.dowse.binary.dwarf.DebugInfo;
import dev.dowse.binary.dwarf.SourceFrame;
import dev.dowse.binary.dwarf.UnwindTables;
import dev.dowse.binary.elf.Extent;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.binary.elf.SymbolName;
import dev.dowse.event.Frame;
import dev.dowse.event.Wait;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One file of code: how to unwind it, and what to call its addresses. */
final class CodeFile implements AutoCloseable {
    /**
     * Go functions that have no caller, though Go's tables do not say so. What mcall calls is the scheduler, which runs
     * for no goroutine.
     */
    private static final Set<String> GO_ROOTS =
            Set.of("runtime.goexit", "runtime.mstart", "runtime.rt0_go", "runtime.clone", "runtime.mcall");

    /** Go functions that move to another stack. */
    private static final Set<String> GO_SWITCHES = Set.of(
            "runtime.systemstack", "runtime.morestack", "runtime.asmcgocall", "runtime.cgocallback", "runtime.gogo");

    /**
     * Go functions that lie between Go and C or the vDSO. Their tables leave out a move of the stack pointer, or the
     * frame pointer.
     */
    private static final Set<String> GO_CALLERS_OF_C = Set.of(
            "crosscall2",
            "time.now",
            "runtime.nanotime1",
            "runtime.walltime",
            "runtime.callCgoMmap",
            "runtime.callCgoMunmap",
            "runtime.callCgoSigaction");

    private static final String SWITCHED = "Go has switched to another stack";

    private final ObjectFile file;
    private final Consumer<String> notices;
    private final MachineCode code;
    private final Addresses<CodePoint> known = new Addresses<>();

    /** Most of a file's addresses share a few rules. */
    private final Map<FrameRule, Step> steps = new HashMap<>();

    private @Nullable DebugInfo debug;

    CodeFile(ObjectFile file, Consumer<String> notices) {
        this.file = file;
        this.notices = notices;
        this.code = Architecture.HOST.codeOf(file);
    }

    long memory() {
        return file.memory();
    }

    OptionalLong addressOf(long offset) {
        return file.elf().codeAddress(offset);
    }

    /** What a process adds to the file's addresses, if it has this mapping of its code. */
    long biasOf(Mapping mapping) {
        return mapping.start() - mapping.offset() + file.elf().codeBias();
    }

    Optional<Wait.Variable> variableAt(long address) {
        return file.variableAt(address)
                .map(found -> new Wait.Variable(
                        (file.isGo() ? new SymbolName(found.name(), "") : SymbolName.of(found.name()))
                                .source()
                                .plain(),
                        address - found.address()));
    }

    /** Where a Go program has the variables that start as zero and hold pointers; empty for any other file. */
    Optional<Extent> goPointers() {
        return file.elf().sections().stream()
                .filter(section -> file.isGo() && section.name().equals(".bss"))
                .map(section -> new Extent(section.address(), section.address() + section.size()))
                .findFirst();
    }

    /** The code point at an address. Its frames have addresses in the file, not in a process. */
    CodePoint at(long address, boolean afterCall) {
        long key = afterCall ? -address : address;
        CodePoint point = known.get(key);
        if (point == null) {
            point = describe(address, afterCall);
            known.put(key, point);
        }
        return point;
    }

    private CodePoint describe(long address, boolean afterCall) {
        boolean followsCall = !afterCall || code.followsCall(address);
        // For a return address, look at the call itself, which may be the last instruction of its function.
        long inside = afterCall ? address - 1 : address;
        if (!afterCall && code.followsSignalReturn(address)) {
            return new CodePoint(
                    () -> frames(address, address - 1), stepOf(Architecture.HOST.signalFrame()), null, true);
        }
        Optional<FrameRule> tabled = UnwindTables.ruleAt(file, inside);
        // Go sets the frame pointer before it calls.
        Optional<FrameRule> rule = tabled.or(
                () -> afterCall && followsCall && file.isGo() ? Optional.empty() : code.inferFrameRule(address));
        boolean isSignal =
                rule.filter(found -> found.kind() == FrameRule.Kind.SIGNAL).isPresent()
                        || (!followsCall && code.startsSignalReturn(address));
        boolean isPlanted = !followsCall
                && file.extentAt(address)
                        .filter(extent -> extent.start() == address)
                        .isPresent();
        Supplier<List<Frame>> frames = () -> frames(address, isSignal || isPlanted ? address : inside);
        String name = file.isGo() ? frames.get().getLast().function().orElse("") : "";
        if (isSignal) {
            FrameRule signal = rule.filter(found -> found.kind() == FrameRule.Kind.SIGNAL)
                    .orElseGet(Architecture.HOST::signalFrame);
            return new CodePoint(frames, stepOf(signal), null, true);
        }
        // makecontext puts a function's start where a fiber's first return address would be.
        if (isPlanted
                || GO_ROOTS.contains(name)
                || rule.filter(FrameRule.OUTERMOST::equals).isPresent()) {
            return new CodePoint(frames, null, null, true);
        }
        if (GO_SWITCHES.contains(name)) {
            return Architecture.HOST
                    .goStackSwitch(name)
                    .filter(_ -> afterCall)
                    .map(known -> CodePoint.switching(frames, known, SWITCHED))
                    .orElseGet(() -> new CodePoint(frames, null, SWITCHED, true));
        }
        if (GO_CALLERS_OF_C.contains(name) && (afterCall || code.hasFramePointerAt(address))) {
            return new CodePoint(frames, stepOf(Architecture.HOST.byFramePointer()), null, true);
        }
        return new CodePoint(
                frames, stepOf(rule.orElse(Architecture.HOST.byFramePointer())), null, followsCall || file.isGo());
    }

    private Step stepOf(FrameRule rule) {
        return steps.computeIfAbsent(rule, Step::new);
    }

    private List<Frame> frames(long address, long inside) {
        if (debug == null) {
            debug = new DebugInfo(file);
            file.notices().forEach(notices);
        }
        Optional<String> symbol = file.functions()
                .covering(inside)
                .map(found -> SymbolName.of(found, file).source().plain().replace(".abi0", ""));
        long start = file.extentAt(inside).map(Extent::start).orElse(address);
        List<SourceFrame> source = SourceFrame.at(debug, inside);
        Frame bare = new Frame(
                address,
                symbol,
                Optional.of(file.name()),
                address,
                start,
                Optional.empty(),
                OptionalInt.empty(),
                false);
        return source.isEmpty() ? List.of(bare) : withSource(bare, source);
    }

    /**
     * Expands a frame into its source frames. The function with code of its own keeps its symbol's name, which is the
     * one that its callers use.
     */
    static List<Frame> withSource(Frame frame, List<SourceFrame> source) {
        List<Frame> frames = new ArrayList<>();
        for (SourceFrame each : source) {
            boolean inlined = frames.size() < source.size() - 1;
            frames.add(new Frame(
                    frame.address(),
                    frame.function()
                            .filter(name -> !inlined)
                            .or(() -> Optional.of(each.function()).filter(name -> !name.isEmpty())),
                    frame.object(),
                    frame.offset(),
                    frame.functionOffset(),
                    Optional.of(each.file()).filter(name -> !name.isEmpty()),
                    each.line() > 0 ? OptionalInt.of(each.line()) : OptionalInt.empty(),
                    inlined));
        }
        return frames;
    }

    @Override
    public void close() {
        file.close();
    }
}
