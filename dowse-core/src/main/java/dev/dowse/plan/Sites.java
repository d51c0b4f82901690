package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Exits;
import dev.dowse.arch.Shortcut;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.language.expr.Routines;
import dev.dowse.language.expr.Term;
import dev.dowse.plan.place.Inspection;
import dev.dowse.plan.place.Place;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Gathers the breakpoints of one file. Each instruction gets at most one. */
final class Sites {
    /** Each function that can end in another's returns takes a search of its own, should that one get the trampoline. */
    private static final int MOST_ENTRANTS = 8;

    private final Inspection file;
    private final Routines routines;
    private final NavigableMap<Long, Draft> drafts = new TreeMap<>();
    /** The names of the functions whose returns are wanted, by their entries. */
    private final Map<Long, String> returning = new LinkedHashMap<>();

    private boolean followsScheduler;

    private static final class Draft {
        final String name;
        final List<Probe> probes = new ArrayList<>();
        long semaphore;
        boolean notesArrival;
        boolean schedules;
        boolean isForEntryAlone = true;
        int role = Abi.ROLE_NONE;
        int guard = Routines.NONE;
        int index;

        /** The entries of the functions whose calls can end here. */
        final List<Long> endings = new ArrayList<>(0);

        /** For an entry, its function's exits, unless one of them is a tail call to an entry with a probe. */
        @Nullable
        Exits exits;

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
        draft.isForEntryAlone &= place.kind() == Place.Kind.ENTRY && place.address() == address;
        place.marker()
                .filter(marker -> marker.semaphore() != 0)
                .ifPresent(marker -> draft.semaphore = marker.semaphore());
    }

    /** Marks jumps that reach a probe's site without beginning a new call or a new pass of its place. */
    void addJumpsBack(Collection<Long> jumps, String name) {
        jumps.forEach(jump -> addJump(jump, Abi.ROLE_JUMP_BACK, name));
    }

    /**
     * Adds a site that saves the registers at a function's entry; without one, values that need them are unavailable.
     */
    void addArrival(long entry, String name) {
        file.code()
                .placeNear(entry)
                .filter(placement -> placement.changedRegisters().isEmpty())
                .ifPresent(placement -> {
                    at(placement.address(), name).notesArrival = true;
                    addJumpsBack(file.code().body(entry).jumpsInto(entry, placement.address()), name);
                });
    }

    /** Adds a site where Go changes a goroutine's status, if the file has Go's runtime; see parks.h. */
    void addScheduler() {
        if (!followsScheduler) {
            followsScheduler = true;
            file.file().functions().all().stream()
                    .filter(function -> function.name().equals("runtime.casgstatus"))
                    .flatMap(function ->
                            file.code().placeNear(file.code().afterGoStackCheck(function.address())).stream())
                    .forEach(placement -> at(placement.address(), "runtime.casgstatus").schedules = true);
        }
    }

    void catchReturns(Place entry) {
        returning.putIfAbsent(entry.address(), entry.name());
    }

    /**
     * Whether every function whose return is wanted is a leaf, entered once by a call, with one probe waiting for it.
     */
    boolean returnOnlyFromLeaves() {
        return returning.keySet().stream().allMatch(entry -> file.code().isLeaf(entry))
                && drafts.values().stream()
                        .allMatch(draft -> draft.role == Abi.ROLE_NONE
                                && draft.probes.stream()
                                                .filter(Probe::opensCall)
                                                .count()
                                        <= 1);
    }

    /**
     * Adds sites at the functions' exits. Call it after all probes are added, unless the trampoline catches returns.
     */
    void addExits() {
        Map<Long, Long> tailCalls = new TreeMap<>();
        returning.forEach((entry, name) -> {
            Exits exits = file.code().exitsOf(entry);
            exits.returns().stream().filter(this::isProbeable).forEach(exit -> {
                at(exit, name).role = Abi.ROLE_EXIT;
                at(exit, name).endings.add(entry);
            });
            if (drafts.containsKey(entry) && exits.tailCalls().values().stream().noneMatch(returning::containsKey)) {
                at(entry, name).exits = exits;
            }
            exits.departures().forEach(jump -> addJump(jump, Abi.ROLE_LEAVE, name));
            tailCalls.putAll(exits.tailCalls());
        });
        // An entry has to be told that it is reached by a tail call, since it looks the same after a longjmp.
        tailCalls.forEach((jump, target) ->
                Optional.ofNullable(returning.get(target)).ifPresent(name -> addJump(jump, Abi.ROLE_JUMP_ON, name)));
    }

    private boolean isProbeable(long address) {
        return file.code().placeExactly(address).isPresent();
    }

    private void addJump(long address, int role, String name) {
        Term condition = file.code().jumpCondition(address);
        if (isProbeable(address) && !(condition instanceof Term.Missing) && at(address, name).role == Abi.ROLE_NONE) {
            at(address, name).role = role;
            at(address, name).guard = routines.guard(List.of(condition));
        }
    }

    /** Maps each entry to a cheaper instruction for its breakpoint, where the move changes nothing that it sees. */
    private Map<Long, Long> shortcuts() {
        List<Shortcut> found = new ArrayList<>();
        drafts.forEach((address, draft) -> {
            if (draft.isForEntryAlone
                    && !draft.probes.isEmpty()
                    && draft.role == Abi.ROLE_NONE
                    && !file.isGoCode(address)) {
                file.code()
                        .shortcutFrom(address)
                        .filter(shortcut -> drafts.subMap(address, false, shortcut.address(), true)
                                .isEmpty())
                        .filter(shortcut -> !needs(draft, shortcut.changed()))
                        .ifPresent(found::add);
            }
        });
        return file.code().withoutSideEntrances(found).stream()
                .collect(Collectors.toMap(Shortcut::entry, Shortcut::address));
    }

    private boolean needs(Draft draft, Set<Integer> inputs) {
        return (draft.notesArrival && !inputs.isEmpty())
                || draft.probes.stream()
                        .anyMatch(probe -> routines.reads(probe.evaluation().onEntry(), inputs));
    }

    /** Builds the sites, numbered from {@code first}. Call it once all probes are added and have their routines. */
    List<Site> finish(int first, boolean staysExact) {
        Map<Long, Long> shortcuts = staysExact ? Map.of() : shortcuts();
        int index = first;
        for (Draft draft : drafts.values()) {
            draft.index = index++;
        }
        List<Site> sites = new ArrayList<>();
        drafts.forEach((address, draft) -> sites.add(siteOf(
                draft,
                address,
                shortcuts.getOrDefault(address, address),
                staysExact || file.isGoCode(address) ? Optional.empty() : ownExits(address, draft))));
        return sites;
    }

    /**
     * The exits of a function whose returns the trampoline could stand in for. That is placed at the entry, so any other
     * call that ends at one of them has to come through there, as realloc's does through malloc's.
     */
    private Optional<Site.OwnExits> ownExits(long address, Draft entry) {
        Exits exits = entry.exits;
        if (exits == null
                || exits.returns().isEmpty()
                || entry.role != Abi.ROLE_NONE
                || entry.probes.stream().anyMatch(Probe::isOnce)) {
            return Optional.empty();
        }
        Set<Integer> returns = indexesOf(exits.returns(), exit -> exit.probes.isEmpty() && !exit.notesArrival);
        Set<Integer> departures = indexesOf(exits.departures(), exit -> exit.role == Abi.ROLE_LEAVE);
        if (returns.size() != exits.returns().size()
                || departures.size() != exits.departures().size()) {
            return Optional.empty();
        }
        Set<Long> others = exits.returns().stream()
                .flatMap(exit -> requireNonNull(drafts.get(exit)).endings.stream())
                .filter(other -> other != address)
                .collect(Collectors.toSet());
        Set<Integer> entrants = indexesOf(others, _ -> true);
        return others.size() <= MOST_ENTRANTS
                        && entrants.size() == others.size()
                        && others.stream()
                                .allMatch(other -> Collections.disjoint(
                                        file.code().returnsAvoiding(other, address), exits.returns()))
                ? Optional.of(new Site.OwnExits(returns, departures, entrants))
                : Optional.empty();
    }

    private Set<Integer> indexesOf(Set<Long> addresses, Predicate<Draft> isWanted) {
        return addresses.stream()
                .map(drafts::get)
                .filter(draft -> draft != null && isWanted.test(draft))
                .map(draft -> draft.index)
                .collect(Collectors.toSet());
    }

    private Site siteOf(Draft draft, long wanted, long address, Optional<Site.OwnExits> ownExits) {
        ElfFile elf = file.file().elf();
        return new Site(
                draft.index,
                draft.name,
                elf.codeOffset(address).orElseThrow(),
                (int) (address - wanted),
                draft.semaphore == 0 ? 0 : elf.offset(draft.semaphore).orElse(0),
                draft.semaphore != 0 && elf.isMappedTwice(draft.semaphore),
                List.copyOf(draft.probes),
                draft.role,
                draft.guard,
                draft.notesArrival,
                draft.schedules,
                file.code().isStepped(address),
                file.isGoCode(address),
                ownExits);
    }
}
