package dev.dowse.arch.x86;

import static java.util.Objects.requireNonNull;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Extent;
import dev.dowse.linux.sys.Libelf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Every way into the functions that hold some sites, and into their neighbours, other than from the instruction before.
 * It reads the whole file as bytes, so that it misses nothing, and at worst takes something else for an entrance.
 */
final class Entrances {
    /** Stands for the source of an entrance that is no jump: a call, a table's entry, or an address that is taken. */
    private static final long UNKNOWN = -1;

    /** Stands for data that may be an entrance's address. Compilers make none that leads into an instruction. */
    static final long IN_DATA = -2;

    /** A short jump reaches an island half as far away, and another short jump may lead into that. */
    private static final int NEIGHBOURHOOD = 260;

    private static final int SHF_ALLOC = 2;

    private final Disassembly code;
    private final ElfFile elf;
    private final List<Extent> segments;
    private final Map<Long, Set<Long>> sources = new HashMap<>();
    private final Set<Long> checked = new HashSet<>();
    private final Map<Extent, Optional<Listing>> listings = new HashMap<>();

    /** The ranges in which entrances are noted, as their ends by their starts. None overlaps another. */
    private final NavigableMap<Long, Long> watched = new TreeMap<>();

    /** All instructions of a function, or of a part of one, in the order of their addresses. */
    record Listing(Extent extent, NavigableMap<Long, Instruction> instructions) {}

    Entrances(Disassembly code, Collection<Long> sites) {
        this.code = code;
        this.elf = code.file().elf();
        this.segments = elf.codeSegments();
        sites.stream()
                .flatMap(site -> code.file().extentAt(site).stream())
                .distinct()
                .sorted(Comparator.comparingLong(Extent::start))
                .forEach(this::watch);
        watched.forEach(this::listAll);
        Set<Long> taken = new HashSet<>();
        NavigableSet<Long> tables = new TreeSet<>(Set.of(Long.MAX_VALUE));
        RelativeOffsets.forEach(elf, (kind, offset, target) -> {
            note(target, offset - kind.lead);
            if (kind == RelativeOffsets.Kind.ADDRESS) {
                taken.add(target);
                if (isTableOf(offset, target)) {
                    tables.add(target);
                }
            }
        });
        taken.forEach(table -> readTable(table, requireNonNull(tables.higher(table))));
        elf.sections().stream()
                .filter(section -> (section.flags() & SHF_ALLOC) != 0 && !section.isCode())
                .forEach(this::findPointers);
    }

    /** The code around an address; empty if it cannot all be decoded, or may be entered anywhere. */
    Optional<Listing> listingAt(long address) {
        return elf.sections().isEmpty()
                ? Optional.empty()
                : code.file().extentAt(address).flatMap(extent -> listings.getOrDefault(extent, Optional.empty()));
    }

    /** Like {@link #listingAt}, but only if the entrances to all of it and to the padding around it are known. */
    Optional<Listing> wholeListingAt(long address) {
        Map.Entry<Long, Long> range = watched.floorEntry(address);
        return listingAt(address)
                .filter(listing -> range != null
                        && range.getKey() <= listing.extent().start() - NEIGHBOURHOOD
                        && range.getValue() >= listing.extent().end() + NEIGHBOURHOOD);
    }

    /** The addresses of the jumps to an address. One that is not a jump's stands for any other way in. */
    Set<Long> of(long address) {
        if (!code.file().functions().startingAt(address).isEmpty()) {
            return Set.of(UNKNOWN);
        }
        Set<Long> found = sources.get(address);
        if (found != null && checked.add(address)) {
            found.removeIf(source -> source >= 0 && !mayLeadTo(source, address));
        }
        return found == null ? Set.of() : found;
    }

    /** Other bytes can look like a relative offset, so the function around them is decoded. */
    private boolean mayLeadTo(long source, long target) {
        Instruction instruction =
                code.at(code.file().extentAt(source).map(Extent::start).orElse(source));
        while (!instruction.isInvalid() && instruction.getNextIP() <= source) {
            instruction = code.at(instruction.getNextIP());
        }
        return instruction.isInvalid()
                || instruction.getNearBranchTarget() == target
                || instruction.getMemoryDisplacement64() == target;
    }

    private void watch(Extent extent) {
        Map.Entry<Long, Long> last = watched.lastEntry();
        long start = extent.start() - NEIGHBOURHOOD;
        watched.merge(
                last != null && last.getValue() >= start ? last.getKey() : start,
                extent.end() + NEIGHBOURHOOD,
                Math::max);
    }

    private void note(long target, long source) {
        Map.Entry<Long, Long> range = watched.floorEntry(target);
        if (range != null && target < range.getValue()) {
            sources.computeIfAbsent(target, _ -> new HashSet<>()).add(source);
        }
    }

    private boolean isCode(long address) {
        for (Extent segment : segments) {
            if (segment.contains(address)) {
                return true;
            }
        }
        return false;
    }

    /** Short jumps are too like other bytes to be found without decoding, except where nothing can be decoded. */
    private void listAll(long start, long end) {
        for (long address = start; address < end; ) {
            Extent extent = code.file().extentAt(address).orElse(new Extent(address, address + 1));
            if (extent.end() - extent.start() > 1 || code.isFunctionCode(address)) {
                listings.computeIfAbsent(extent, this::list);
            }
            if (listings.getOrDefault(extent, Optional.empty()).isEmpty() && isCode(address)) {
                findShortJumps(extent);
            }
            address = Math.max(address + 1, extent.end());
        }
    }

    private Optional<Listing> list(Extent extent) {
        NavigableMap<Long, Instruction> instructions = new TreeMap<>();
        List<Long> labels = new ArrayList<>();
        boolean jumpsIndirectly = false;
        for (long address = extent.start(); address < extent.end(); ) {
            Instruction instruction = code.at(address);
            if (instruction.isInvalid()) {
                return Optional.empty();
            }
            instructions.put(address, instruction);
            if (Body.jumpsDirectly(instruction)) {
                note(instruction.getNearBranchTarget(), address);
            }
            jumpsIndirectly |= instruction.getFlowControl() == FlowControl.INDIRECT_BRANCH;
            long taken = addressTakenBy(instruction);
            if (taken != extent.start() && extent.contains(taken)) {
                labels.add(taken);
            }
            address = instruction.getNextIP();
        }
        labels.forEach(label -> note(label, UNKNOWN));
        // A jump may go to a label plus any number, as in glibc's printf and memcpy.
        return jumpsIndirectly && !labels.isEmpty() ? Optional.empty() : Optional.of(new Listing(extent, instructions));
    }

    private long addressTakenBy(Instruction instruction) {
        if (instruction.getMnemonic() == Mnemonic.LEA
                && (instruction.isIPRelativeMemoryOperand() || elf.hasFixedAddress())) {
            return instruction.getMemoryDisplacement64();
        }
        int last = instruction.getOpCount() - 1;
        int kind = last < 0 ? OpKind.REGISTER : instruction.getOpKind(last);
        boolean isWide = kind == OpKind.IMMEDIATE32 || kind == OpKind.IMMEDIATE32TO64 || kind == OpKind.IMMEDIATE64;
        return isWide && elf.hasFixedAddress() ? instruction.getImmediate(last) : UNKNOWN;
    }

    private void findShortJumps(Extent extent) {
        ByteBuffer bytes = elf.loaded(extent.start(), extent.end() - extent.start() + 1);
        for (int at = 0; at < bytes.limit() - 1; at++) {
            if (SideEntrances.isShortJump(bytes.get(at) & 0xff)) {
                note(extent.start() + at + StubAssembler.SHORT_JUMP_SIZE + bytes.get(at + 1), UNKNOWN);
            }
        }
    }

    /** Whether an address that some code takes is surely that of a table: its first entry leads back into that code. */
    private boolean isTableOf(long taker, long table) {
        ByteBuffer first = elf.loaded(table, Integer.BYTES);
        return first.limit() == Integer.BYTES
                && isCode(table + first.getInt(0))
                && code.file()
                        .extentAt(taker)
                        .filter(extent -> extent.contains(table + first.getInt(0)))
                        .isPresent();
    }

    /**
     * Any address that code takes may be that of a switch's table, whose entries count from there. Code also takes
     * addresses that fall inside one, so only a sure table ends the one before it.
     */
    private void readTable(long table, long next) {
        ByteBuffer entries = elf.loaded(table, next - table);
        for (int at = 0;
                at + Integer.BYTES <= entries.limit() && isCode(table + entries.getInt(at));
                at += Integer.BYTES) {
            note(table + entries.getInt(at), IN_DATA);
        }
    }

    /** Finds tables of whole addresses. Those that the loader fills in are among the relocations' addends. */
    private void findPointers(Libelf.Section section) {
        ByteBuffer words = elf.loaded(section.address(), section.size());
        for (int at = (int) (-section.address() & 7); at + Long.BYTES <= words.limit(); at += Long.BYTES) {
            if (isCode(words.getLong(at))) {
                note(words.getLong(at), IN_DATA);
            }
        }
    }
}
