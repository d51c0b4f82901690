package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.CodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import dev.dowse.arch.Exits;
import dev.dowse.arch.Flow;
import dev.dowse.arch.FrameRule;
import dev.dowse.arch.MachineCode;
import dev.dowse.arch.Placement;
import dev.dowse.arch.Prologue;
import dev.dowse.arch.Shortcut;
import dev.dowse.binary.elf.Extent;
import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.language.expr.Term;
import dev.dowse.linux.sys.DwarfLocation;
import dev.dowse.linux.sys.Libc;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The code of one file, decoded as it is needed. */
final class Disassembly implements MachineCode {

    private static final int DW_OP_BREGX = 0x92;

    /** A decoded instruction takes over 100 bytes, and a large glob decodes millions. */
    private static final int MOST_INSTRUCTIONS = 200_000;

    private final ObjectFile file;

    private final SequencedMap<Long, Body> bodies = new LinkedHashMap<>();
    private final List<Extent> stubs;
    private final Callers callers = new Callers(this);

    /** The decoder is made when first needed: its tables take a while to build, and most stacks never need it. */
    private @Nullable Decoder decoder;

    private int instructionsKept;
    private Extent segment = new Extent(0, 0);
    private ByteBuffer window = ByteBuffer.allocate(0);
    private @Nullable Map<String, List<Extent>> coldParts;
    private @Nullable References references;

    Disassembly(ObjectFile file) {
        this.file = file;
        this.stubs = file.elf().sections().stream()
                .filter(section ->
                        section.name().startsWith(".plt") || section.name().equals(".iplt"))
                .map(section -> new Extent(section.address(), section.address() + section.size()))
                .toList();
    }

    References references() {
        if (references == null) {
            references = new References(file.elf());
        }
        return references;
    }

    ObjectFile file() {
        return file;
    }

    /** The instruction at an address; an invalid one where there is no code. */
    Instruction at(long address) {
        if (!segment.contains(address)) {
            segment = file.elf().codeSegments().stream()
                    .filter(other -> other.contains(address))
                    .findFirst()
                    .orElse(new Extent(address, address));
            window = file.elf().loaded(segment.start(), segment.end() - segment.start());
        }
        window.position(Math.clamp(address - segment.start(), 0, window.limit()));
        if (decoder == null) {
            decoder = new Decoder(
                    Long.SIZE,
                    new CodeReader() {
                        @Override
                        public int readByte() {
                            return window.hasRemaining() ? window.get() & 0xff : -1;
                        }
                    },
                    0L);
        }
        decoder.setIP(address);
        return decoder.decode();
    }

    /** Whether the byte there is REX2 or EVEX, the prefixes of APX, which the decoder does not know. */
    boolean startsExtension(long address) {
        ByteBuffer first = file.elf().loaded(address, 1);
        return first.limit() == 1 && (first.get(0) == (byte) 0xd5 || first.get(0) == 0x62);
    }

    @Override
    public Body body(long start) {
        Body known = bodies.get(start);
        if (known == null) {
            known = new Body(this, start, extentsOf(start));
            bodies.put(start, known);
            instructionsKept += known.instructions().size();
            while (instructionsKept > MOST_INSTRUCTIONS && bodies.size() > 1) {
                instructionsKept -=
                        bodies.pollFirstEntry().getValue().instructions().size();
            }
        }
        return known;
    }

    private List<Extent> extentsOf(long start) {
        // Code with neither a size nor an unwind table ends, at the latest, where the next function starts.
        Extent main = file.extentAt(start)
                .orElseGet(() -> new Extent(start, file.functions().next(start).orElse(start + Libc.PAGE_SIZE)));
        List<Extent> extents = new ArrayList<>(List.of(main));
        for (FunctionSymbol symbol : file.functions().startingAt(main.start())) {
            coldParts().getOrDefault(symbol.name(), List.of()).stream()
                    .filter(part -> !extents.contains(part))
                    .forEach(extents::add);
        }
        return extents;
    }

    private Map<String, List<Extent>> coldParts() {
        if (coldParts == null) {
            coldParts = new HashMap<>();
            for (FunctionSymbol symbol : file.functions().holding(".cold")) {
                int suffix = symbol.name().indexOf(".cold");
                if (suffix > 0 && !file.isGo()) {
                    coldParts
                            .computeIfAbsent(symbol.name().substring(0, suffix), name -> new ArrayList<>())
                            .add(new Extent(symbol.address(), symbol.address() + symbol.size()));
                }
            }
        }
        return coldParts;
    }

    /** Whether the code there is a function's, and not a linker's stub that goes on to some other file. */
    boolean isFunctionCode(long address) {
        return !isStub(address)
                && (file.extentAt(address).isPresent()
                        || !file.functions().startingAt(address).isEmpty());
    }

    boolean isStub(long address) {
        return stubs.stream().anyMatch(stub -> stub.contains(address));
    }

    @Override
    public boolean hasFrameAt(long address) {
        List<DwarfLocation.Operation> rule = file.frameAddress(address);
        if (rule.isEmpty()) {
            return false;
        }
        DwarfLocation.Operation first = rule.getFirst();
        return first.code() != DW_OP_BREGX || first.first() != Registers.RSP || first.second() > Long.BYTES;
    }

    @Override
    public boolean hasFramePointerAt(long address) {
        return file.extentAt(address).map(extent -> body(extent.start()).flow()).stream()
                .flatMap(flow ->
                        Flow.search(address, flow::predecessors, at -> at != address && setsFramePointer(at)).stream())
                .filter(at -> at != address && setsFramePointer(at))
                .map(this::at)
                .anyMatch(last -> last.getMnemonic() == Mnemonic.LEA || last.getOp1Register() == Register.RSP);
    }

    private boolean setsFramePointer(long address) {
        return Operands.writes(at(address)).registers().contains(Registers.RBP);
    }

    @Override
    public boolean usesStack(long function, long from, long size) {
        return body(function).instructions().values().stream()
                .filter(instruction ->
                        instruction.getMemoryBase() == Register.RSP || instruction.getMemoryBase() == Register.RBP)
                .anyMatch(instruction -> file.frameAddress(instruction.getIP()).stream()
                        .limit(1)
                        .filter(rule -> rule.code() == DW_OP_BREGX
                                && rule.first() == Operands.number(instruction.getMemoryBase()))
                        .map(rule -> instruction.getMemoryDisplacement64() - rule.second() + Long.BYTES)
                        .anyMatch(offset -> offset >= from && offset < from + size));
    }

    @Override
    public boolean startsInstruction(long start, long address) {
        long next = start;
        while (next < address) {
            Instruction instruction = at(next);
            if (instruction.isInvalid()) {
                return false;
            }
            next = instruction.getNextIP();
        }
        return next == address;
    }

    @Override
    public boolean isTestOrCall(long address) {
        int flow = at(address).getFlowControl();
        return flow == FlowControl.CONDITIONAL_BRANCH || flow == FlowControl.CALL || flow == FlowControl.INDIRECT_CALL;
    }

    @Override
    public boolean areAlike(long first, long second) {
        Instruction a = at(first);
        Instruction b = at(second);
        return a.getMnemonic() == b.getMnemonic()
                && (!a.isCallNear() || a.getNearBranchTarget() == b.getNearBranchTarget());
    }

    @Override
    public Optional<Placement> placeExactly(long address) {
        return Placements.exactlyAt(this, address);
    }

    @Override
    public Optional<Placement> placeNear(long address) {
        return Placements.near(this, address);
    }

    @Override
    public boolean isStepped(long address) {
        return Placements.isStepped(this, address);
    }

    @Override
    public long afterGoStackCheck(long entry) {
        return Placements.afterStackCheck(this, entry);
    }

    @Override
    public Optional<Shortcut> shortcutFrom(long entry) {
        return Shortcuts.from(this, entry);
    }

    @Override
    public List<Shortcut> withoutSideEntrances(Collection<Shortcut> shortcuts) {
        return SideEntrances.lacking(this, shortcuts);
    }

    @Override
    public Exits exitsOf(long entry) {
        return ExitSearch.of(this, entry);
    }

    @Override
    public Set<Long> returnsAvoiding(long entry, long avoided) {
        return ExitSearch.returnsAvoiding(this, entry, avoided);
    }

    @Override
    public Term jumpCondition(long address) {
        return Jumps.condition(this, address);
    }

    @Override
    public boolean isLeaf(long entry) {
        return Leaves.isLeaf(this, entry);
    }

    @Override
    public boolean exposesReturnAddress(long entry) {
        return ReturnSlots.isExposed(this, entry);
    }

    @Override
    public boolean keepsFramePointer(long entry) {
        return ReturnSlots.isInChain(this, entry);
    }

    @Override
    public boolean switchesStacks() {
        return StackTricks.switchesStacks(this);
    }

    @Override
    public boolean walksFramePointers() {
        return StackTricks.walksFramePointers(this);
    }

    /** The register that the unwind table finds the frame by; empty if there is no table, or it has an expression. */
    Optional<DwarfLocation.Operation> frameRule(long address) {
        return Optional.of(file.frameAddress(address))
                .filter(rule -> rule.size() == 1 && rule.getFirst().code() == DW_OP_BREGX)
                .map(List::getFirst);
    }

    @Override
    public Set<Long> choicesOf(long resolver) {
        return Resolvers.choices(this, resolver);
    }

    @Override
    public Prologue prologue(long entry, long end) {
        return new PrologueCopies(this, entry, end);
    }

    @Override
    public boolean keepsResult(long function, int register, boolean reloadsFromFrame, LongFunction<ResultUse> results) {
        return callers.keepsResult(function, register, reloadsFromFrame, results);
    }

    @Override
    public Optional<FrameRule> inferFrameRule(long address) {
        return Epilogue.from(this, address);
    }

    @Override
    public boolean followsCall(long address) {
        return Epilogue.followsCall(this, address);
    }

    @Override
    public boolean startsSignalReturn(long address) {
        return Epilogue.isSignalReturn(this, address);
    }

    @Override
    public boolean followsSignalReturn(long address) {
        return Epilogue.isSignalReturn(this, address - Epilogue.SIGNAL_RETURN_SIZE);
    }

    @Override
    public List<Long> callsOf(long function) {
        return callers.of(function);
    }
}
