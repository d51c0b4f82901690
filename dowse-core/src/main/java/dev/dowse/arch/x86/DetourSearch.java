package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.google.protobuf.ByteString;
import dev.dowse.arch.Detour;
import dev.dowse.arch.Patcher;
import dev.dowse.arch.x86.Entrances.Listing;
import dev.dowse.binary.elf.Extent;
import dev.dowse.linux.sys.Libc;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds room for a jump at each site. A window of instructions can be moved if nothing leads into it but at its start.
 * Where a site has too little room for that, it takes the padding after it, or moves the jumps that lead in as well,
 * or hops to padding nearby.
 */
final class DetourSearch {
    private static final int MOST_ENTERING = 16;
    private static final int CALL_COST = 16;
    private static final int ENTERING_COST = 32;

    private final Disassembly code;
    private final Entrances entrances;
    private final Set<Long> breakpoints;

    /** The windows by their starts, and the islands by theirs, each with the window that it is for. */
    private final NavigableMap<Long, Window> windows = new TreeMap<>();

    private final NavigableMap<Long, Window> islands = new TreeMap<>();

    /** The jumps that have been moved because they lead into a window. Their own windows may not be entered. */
    private final TreeSet<Long> redirected = new TreeSet<>();

    private final Deque<Runnable> undoing = new ArrayDeque<>();

    /**
     * Instructions that can be moved together.
     *
     * @param end where the instructions end; {@code limit} is further on if the jump needs padding, and at the start if the window needs no jump, since only moved jumps lead to it
     * @param entering the jumps from outside that lead past its start
     * @param island 0 if it has none
     */
    private record Window(long start, long end, long limit, List<Long> entering, long island, int cost) {}

    DetourSearch(Disassembly code, Entrances entrances, Set<Long> breakpoints) {
        this.code = code;
        this.entrances = entrances;
        this.breakpoints = breakpoints;
    }

    Patcher.Cover cover(Collection<Long> sites) {
        Set<Long> uncovered = new TreeSet<>(sites);
        // Islands come last, since they would take padding that other sites can use directly.
        for (boolean mayHop : List.of(false, true)) {
            uncovered.removeIf(site -> {
                undoing.clear();
                return cover(site, true, mayHop);
            });
        }
        return new Patcher.Cover(windows.values().stream().map(this::detour).toList(), uncovered);
    }

    private Detour detour(Window window) {
        return new Detour(
                window.start,
                bytes(window.start, Math.max(window.end, window.limit)),
                (int) (window.end - window.start),
                Optional.of(window.island)
                        .filter(island -> island != 0)
                        .map(island -> new Detour.Island(island, bytes(island, island + StubAssembler.JUMP_SIZE))),
                !window.entering.isEmpty(),
                window.limit > window.start);
    }

    private ByteString bytes(long start, long end) {
        return ByteString.copyFrom(code.file().elf().loaded(start, end - start));
    }

    private @Nullable Window windowAt(long address) {
        Map.Entry<Long, Window> before = windows.floorEntry(address);
        return before != null && address < before.getValue().end ? before.getValue() : null;
    }

    private boolean cover(long site, boolean mayBeEntered, boolean mayHop) {
        Listing listing = entrances.wholeListingAt(site).orElse(null);
        if (listing == null || !listing.instructions().containsKey(site)) {
            return false;
        }
        Window known = windowAt(site);
        if (known != null) {
            return mayBeEntered || known.entering.isEmpty();
        }
        for (Window window : candidates(listing, site, mayHop)) {
            int mark = undoing.size();
            if ((mayBeEntered || window.entering.isEmpty()) && take(window, mayHop)) {
                return true;
            }
            while (undoing.size() > mark) {
                undoing.pop().run();
            }
        }
        return false;
    }

    private boolean take(Window window, boolean mayHop) {
        for (Window absorbed :
                List.copyOf(windows.subMap(window.start, window.end).values())) {
            remove(absorbed);
            undoing.push(() -> add(absorbed));
        }
        add(window);
        undoing.push(() -> remove(window));
        for (long jump : window.entering) {
            if (!cover(jump, false, mayHop)) {
                return false;
            }
            if (redirected.add(jump)) {
                undoing.push(() -> redirected.remove(jump));
            }
        }
        return true;
    }

    private void add(Window window) {
        windows.put(window.start, window);
        if (window.island != 0) {
            islands.put(window.island, window);
        }
    }

    private void remove(Window window) {
        windows.remove(window.start);
        islands.remove(window.island);
    }

    /** The windows that hold a site, the cheapest first. One that touches another window takes in the whole of it. */
    private List<Window> candidates(Listing listing, long site, boolean mayHop) {
        List<Window> found = new ArrayList<>();
        for (long first : listing.instructions()
                .subMap(site - StubAssembler.JUMP_SIZE * 3, true, site, true)
                .descendingKeySet()) {
            Window before = windowAt(first);
            // Padding before a site is never run, and a nop can stand before a landing pad.
            if (first != site && (Body.isPadding(code.at(first)) || !isReached(listing, first))) {
                continue;
            }
            long start = before == null ? first : before.start;
            for (Instruction last : listing.instructions()
                    .subMap(site, site + StubAssembler.JUMP_SIZE)
                    .values()) {
                Window after = windowAt(last.getIP());
                window(listing, start, after == null ? last.getNextIP() : after.end, mayHop)
                        .ifPresent(found::add);
            }
            if (found.stream().anyMatch(window -> window.cost < CALL_COST)) {
                break;
            }
        }
        found.sort(Comparator.comparingInt(Window::cost));
        return found;
    }

    /** Whether an instruction is known to be code, and not data that happens to decode. */
    private boolean isReached(Listing listing, long address) {
        return code.body(listing.extent().start()).has(address);
    }

    private Optional<Window> window(Listing listing, long start, long end, boolean mayHop) {
        List<Instruction> moved =
                List.copyOf(listing.instructions().subMap(start, end).values());
        List<Long> entering = new ArrayList<>();
        for (Instruction instruction : moved) {
            boolean isLast = instruction.getNextIP() == end;
            // A thread can be inside a call for any time, so no return address may lie in a window.
            if (!canMove(instruction) || (!isLast && (!Body.fallsThrough(instruction) || isCall(instruction)))) {
                return Optional.empty();
            }
            for (long inner = instruction.getIP() + 1; inner < instruction.getNextIP(); inner++) {
                if (entrances.of(inner).stream().anyMatch(source -> source != Entrances.IN_DATA)) {
                    return Optional.empty();
                }
            }
            if (instruction.getIP() != start && !addJumpsTo(instruction.getIP(), start, end, entering)) {
                return Optional.empty();
            }
        }
        if (moved.isEmpty() || !canRedirect(entering, start, end)) {
            return Optional.empty();
        }
        int cost = (int) (end - start) + (isCall(moved.getLast()) ? CALL_COST : 0) + entering.size() * ENTERING_COST;
        long room = end - start >= StubAssembler.JUMP_SIZE ? end : paddingEnd(moved.getLast());
        if (fits(start, StubAssembler.JUMP_SIZE, room)) {
            return Optional.of(
                    new Window(start, end, Math.max(end, start + StubAssembler.JUMP_SIZE), entering, 0, cost));
        }
        List<Long> all = new ArrayList<>(entering);
        if (!isRunInto(start)
                && addJumpsTo(start, start, end, all)
                && all.size() > entering.size()
                && canRedirect(all, start, end)) {
            return Optional.of(new Window(start, end, start, all, 0, cost + ENTERING_COST));
        }
        long limit = Math.max(end, start + StubAssembler.SHORT_JUMP_SIZE);
        return mayHop && fits(start, StubAssembler.SHORT_JUMP_SIZE, room)
                ? islandFor(start, limit).map(at -> new Window(start, end, limit, entering, at, cost + CALL_COST))
                : Optional.empty();
    }

    /** Adds the jumps to an address from outside a window. False if anything but a direct jump may lead there. */
    private boolean addJumpsTo(long target, long start, long end, List<Long> jumps) {
        for (long source : entrances.of(target)) {
            Listing listing =
                    source < 0 ? null : entrances.wholeListingAt(source).orElse(null);
            Instruction jump = listing == null ? null : listing.instructions().get(source);
            if (listing == null || jump == null || !jumpsTo(jump, target) || !isReached(listing, source)) {
                return false;
            }
            if (source < start || source >= end) {
                jumps.add(source);
            }
        }
        return true;
    }

    private boolean canRedirect(List<Long> jumps, long start, long end) {
        return jumps.isEmpty()
                || (jumps.size() <= MOST_ENTERING
                        && redirected.subSet(start, end).isEmpty());
    }

    /** Whether a thread can come to an instruction from the one before it, or from padding. */
    private boolean isRunInto(long address) {
        return entrances.listingAt(address - 1).stream()
                .flatMap(listing -> listing.instructions().headMap(address, false).descendingMap().values().stream())
                .filter(before -> !Body.isPadding(before))
                .findFirst()
                .filter(before -> paddingEnd(before) == address && !Body.fallsThrough(before))
                .isEmpty();
    }

    private static boolean jumpsTo(Instruction jump, long target) {
        return (jump.isJccShortOrNear() || jump.isJmpShortOrNear()) && jump.getNearBranchTarget() == target;
    }

    private static boolean isCall(Instruction instruction) {
        return instruction.isCallNear() || instruction.isCallNearIndirect();
    }

    private boolean canMove(Instruction instruction) {
        // An old loader may yet write to a 64-bit constant, and unwinders know a signal's return by its bytes.
        if (breakpoints.contains(instruction.getIP())
                || (instruction.getOpCount() == 2
                        && instruction.getOp1Kind() == OpKind.IMMEDIATE64
                        && instruction.getImmediate64() == 0)
                || code.startsSignalReturn(instruction.getIP())) {
            return false;
        }
        return switch (instruction.getFlowControl()) {
            case FlowControl.NEXT -> Body.fallsThrough(instruction);
            case FlowControl.RETURN -> true;
            case FlowControl.CALL -> instruction.isCallNear();
            case FlowControl.INDIRECT_CALL ->
                instruction.isCallNearIndirect() && instruction.getMemoryBase() != Register.RSP;
            case FlowControl.INDIRECT_BRANCH -> instruction.isJmpNearIndirect();
            default -> instruction.isJccShortOrNear() || instruction.isJmpShortOrNear();
        };
    }

    /** Whether bytes end before {@code room} does, lie in one page, and are in no island. */
    private boolean fits(long start, int size, long room) {
        return start + size <= room
                && start / Libc.PAGE_SIZE == (start + size - 1) / Libc.PAGE_SIZE
                && islands.subMap(start - StubAssembler.JUMP_SIZE + 1, start + size)
                        .isEmpty();
    }

    /** The end of the padding that follows an instruction and is never run. */
    private long paddingEnd(Instruction last) {
        long end = last.getNextIP();
        while (!Body.fallsThrough(last) && end - last.getNextIP() < Libc.PAGE_SIZE && !breakpoints.contains(end)) {
            Instruction next = code.at(end);
            boolean startsFunction =
                    code.file().extentAt(end).map(Extent::start).equals(Optional.of(end));
            if (next.isInvalid() || !Body.isPadding(next) || startsFunction || windowAt(end) != null) {
                break;
            }
            for (; end < next.getNextIP(); end++) {
                if (!entrances.of(end).isEmpty()) {
                    return end;
                }
            }
        }
        return end;
    }

    /** Free padding that a short jump at {@code start} reaches. That jump's window is to end at {@code limit}. */
    private Optional<Long> islandFor(long start, long limit) {
        long lowest = start + StubAssembler.SHORT_JUMP_SIZE + Byte.MIN_VALUE;
        long highest = start + StubAssembler.SHORT_JUMP_SIZE + Byte.MAX_VALUE;
        for (long address = lowest - StubAssembler.JUMP_SIZE; address < highest; address++) {
            Listing listing = entrances.listingAt(address).orElse(null);
            Instruction before = listing == null ? null : listing.instructions().get(address);
            if (listing == null || before == null || Body.fallsThrough(before) || !isReached(listing, address)) {
                continue;
            }
            Window owner = windowAt(address);
            long free = Math.max(lowest, Math.max(before.getNextIP(), owner == null ? 0 : owner.limit));
            long room = paddingEnd(before);
            for (long at = Math.min(highest, room - StubAssembler.JUMP_SIZE); at >= free; at--) {
                if (fits(at, StubAssembler.JUMP_SIZE, room) && (at >= limit || at < start)) {
                    return Optional.of(at);
                }
            }
        }
        return Optional.empty();
    }
}
