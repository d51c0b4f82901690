package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.binary.ElfFile;
import dev.dowse.code.Exits;
import dev.dowse.code.Jumps;
import dev.dowse.code.Placement;
import dev.dowse.expr.Routines;
import dev.dowse.expr.Term;
import dev.dowse.place.Inspection;
import dev.dowse.place.Place;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Gathers the breakpoints of one file. Each instruction gets at most one. */
final class Sites {
    private final Inspection file;
    private final Routines routines;
    private final NavigableMap<Long, Draft> drafts = new TreeMap<>();
    private final Set<Long> withExits = new HashSet<>();
    private final Map<Long, Long> tailCalls = new TreeMap<>();

    private static final class Draft {
        final String name;
        final List<Probe> probes = new ArrayList<>();
        long semaphore;
        boolean notesArrival;
        int role = Abi.ROLE_NONE;
        int guard = Routines.NONE;

        Draft(String name) {
            this.name = name;
        }
    }

    Sites(Inspection file, Routines routines) {
        this.file = file;
        this.routines = routines;
    }

    private Draft at(long address, String name) {
        return drafts.computeIfAbsent(address, key -> new Draft(name));
    }

    void add(Probe probe, Place place, long address) {
        Draft draft = at(address, place.name());
        draft.probes.add(probe);
        place.marker()
                .filter(marker -> marker.semaphore() != 0)
                .ifPresent(marker -> draft.semaphore = marker.semaphore());
    }

    /** These jumps come to a probe's site without beginning what it is for. */
    void addJumpsBack(Collection<Long> jumps, String name) {
        jumps.forEach(jump -> addJump(jump, Abi.ROLE_JUMP_BACK, name));
    }

    /** Without it, the values that depend on it are unavailable. */
    void addArrival(long entry, String name) {
        Placement.near(file.code(), entry)
                .filter(placement -> placement.changedRegisters().isEmpty())
                .ifPresent(placement -> {
                    at(placement.address(), name).notesArrival = true;
                    addJumpsBack(file.code().body(entry).jumpsInto(entry, placement.address()), name);
                });
    }

    void addExits(Place entry) {
        if (withExits.add(entry.address())) {
            Exits exits = Exits.of(file.code(), entry.address());
            exits.returns().stream()
                    .filter(this::isProbeable)
                    .forEach(exit -> at(exit, entry.name()).role = Abi.ROLE_EXIT);
            exits.departures().forEach(jump -> addJump(jump, Abi.ROLE_LEAVE, entry.name()));
            tailCalls.putAll(exits.tailCalls());
        }
    }

    private boolean isProbeable(long address) {
        return Placement.exactlyAt(file.code(), address).isPresent();
    }

    private void addJump(long address, int role, String name) {
        Term condition = Jumps.condition(file.code(), address);
        if (isProbeable(address) && !(condition instanceof Term.Missing) && at(address, name).role == Abi.ROLE_NONE) {
            at(address, name).role = role;
            at(address, name).guard = routines.guard(condition);
        }
    }

    /** Once all probes have been added. They are numbered from {@code first}. */
    List<Site> finish(int first) {
        // An entry has to be told that it is reached by a tail call, since it looks the same after a longjmp.
        tailCalls.forEach((jump, target) -> {
            if (withExits.contains(target)) {
                addJump(
                        jump,
                        Abi.ROLE_JUMP_ON,
                        Optional.ofNullable(drafts.ceilingEntry(target))
                                .orElseThrow()
                                .getValue()
                                .name);
            }
        });
        ElfFile elf = file.file().elf();
        List<Site> sites = new ArrayList<>();
        drafts.forEach((address, draft) -> sites.add(new Site(
                first + sites.size(),
                draft.name,
                elf.codeOffset(address).orElseThrow(),
                draft.semaphore == 0 ? 0 : elf.offset(draft.semaphore).orElse(0),
                draft.semaphore != 0 && elf.isMappedTwice(draft.semaphore),
                List.copyOf(draft.probes),
                draft.role,
                draft.guard,
                draft.notesArrival,
                Placement.isStepped(file.code(), address),
                file.isGoCode(address))));
        return sites;
    }
}
