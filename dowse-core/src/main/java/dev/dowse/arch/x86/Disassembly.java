package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.CodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import dev.dowse.binary.elf.Extent;
import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.language.expr.Registers;
import dev.dowse.linux.sys.DwarfLocation;
import dev.dowse.linux.sys.Libc;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The code of one file, decoded as it is needed. */
public final class Disassembly {

    private static final int DW_OP_BREGX = 0x92;

    private final ObjectFile file;

    private final Map<Long, Body> bodies = new HashMap<>();
    private final List<Extent> stubs;

    /** Its tables take a while to build, and most stacks never need it. */
    private @Nullable Decoder decoder;

    private Extent segment = new Extent(0, 0);
    private ByteBuffer window = ByteBuffer.allocate(0);
    private @Nullable Map<String, List<Extent>> coldParts;

    public Disassembly(ObjectFile file) {
        this.file = file;
        this.stubs = file.elf().sections().stream()
                .filter(section ->
                        section.name().startsWith(".plt") || section.name().equals(".iplt"))
                .map(section -> new Extent(section.address(), section.address() + section.size()))
                .toList();
    }

    ObjectFile file() {
        return file;
    }

    /** It is invalid where there is no code. */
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

    /** The function that holds an address, as it can be reached from there. */
    public Body body(long start) {
        Body known = bodies.get(start);
        if (known == null) {
            known = new Body(this, start, extentsOf(start));
            bodies.put(start, known);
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
            for (FunctionSymbol symbol : file.functions().all()) {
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
        return stubs.stream().noneMatch(stub -> stub.contains(address))
                && (file.extentAt(address).isPresent()
                        || !file.functions().startingAt(address).isEmpty());
    }

    /** Whether the unwind table says that the stack holds more than the return address there. */
    public boolean hasFrameAt(long address) {
        List<DwarfLocation.Operation> rule = file.frameAddress(address);
        if (rule.isEmpty()) {
            return false;
        }
        DwarfLocation.Operation first = rule.getFirst();
        return first.code() != DW_OP_BREGX || first.first() != Registers.RSP || first.second() > Long.BYTES;
    }

    /** For a function that sets its frame pointer once: whether it has, and has not yet restored it, by the way to an address. */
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

    /** Whether a function reads, or takes the address of, any of these bytes. They count from the stack pointer on entry. */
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

    /** Whether decoding from {@code start}, where an instruction is known to begin, arrives exactly at an address. */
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

    public boolean isTestOrCall(long address) {
        int flow = at(address).getFlowControl();
        return flow == FlowControl.CONDITIONAL_BRANCH || flow == FlowControl.CALL || flow == FlowControl.INDIRECT_CALL;
    }

    /** Whether two instructions do the same, though perhaps to other registers. */
    public boolean areAlike(long first, long second) {
        Instruction a = at(first);
        Instruction b = at(second);
        return a.getMnemonic() == b.getMnemonic()
                && (!a.isCallNear() || a.getNearBranchTarget() == b.getNearBranchTarget());
    }
}
