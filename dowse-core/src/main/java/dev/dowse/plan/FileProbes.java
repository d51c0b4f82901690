package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.arch.MachineCode;
import dev.dowse.arch.Placement;
import dev.dowse.binary.dwarf.SourceFrame;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.event.SourceLine;
import dev.dowse.event.stream.Label;
import dev.dowse.language.expr.Evaluation;
import dev.dowse.language.expr.Routines;
import dev.dowse.plan.place.Inspection;
import dev.dowse.plan.place.Place;
import dev.dowse.plan.place.Places;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Suggestions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The probes of one file, as they are added. */
final class FileProbes implements AutoCloseable {
    private final Inspection file;
    private final Request request;
    private final Label object;
    private final List<Probe> all;
    private final Routines routines;
    private final List<PlacedProbe> placed = new ArrayList<>();
    private Sites sites;
    private boolean hasPatches;
    private final boolean usesTrampoline;

    /** Two patterns that find one place make one probe, if they ask the same of it. */
    private final Map<EventSpec.Probe, Set<Overlaps.InFile>> byRequest = new HashMap<>();

    /** {@code all} is the plan's list of probes. */
    FileProbes(Inspection file, List<Probe> all, Routines routines, Request request) {
        this.request = request;
        this.file = file;
        this.object = new Label(file.name());
        this.all = all;
        this.routines = routines;
        this.sites = new Sites(file, routines);
        this.usesTrampoline = request.tuning().returns() == Request.Returns.TRAMPOLINE;
    }

    void add(PlaceCompiler compiler) {
        EventSpec.Probe spec = compiler.spec();
        List<Place> places =
                switch (TlsProbes.roleOf(spec)) {
                    case Abi.TLS_NONE -> new Places(file).find(spec);
                    case Abi.TLS_GO_READ -> new Places(file).returnsOf(spec.where());
                    default -> new Places(file).entriesOf(spec.where());
                };
        ReturnHazards hazards = new ReturnHazards(file, usesTrampoline);
        Map<String, Set<String>> skipped = new LinkedHashMap<>();
        Set<String> inlined = new TreeSet<>();
        Set<Overlaps.InFile> added = byRequest.computeIfAbsent(spec.anywhere(), key -> new HashSet<>());
        int probed = 0;
        for (Place place : places) {
            Optional<String> obstacle = (spec.kind().returns()
                            ? hazards.at(place, spec.kind())
                            : Optional.<String>empty())
                    .or(() -> add(compiler, place, added));
            obstacle.ifPresent(reason ->
                    skipped.computeIfAbsent(reason, key -> new TreeSet<>()).add(place.name()));
            probed += obstacle.isEmpty() ? 1 : 0;
            if (obstacle.isEmpty()
                    && place.kind() == Place.Kind.INLINED
                    && spec.kind().returns()) {
                inlined.add(place.name());
            }
        }
        compiler.requireSense();
        for (Map.Entry<String, Set<String>> entry : skipped.entrySet()) {
            String message = Suggestions.few(entry.getValue()) + " in " + file.name() + ": " + entry.getKey();
            if (probed == 0) {
                throw new RequestException("cannot probe " + message);
            }
            boolean isPartly = places.stream()
                            .filter(place -> entry.getValue().contains(place.name()))
                            .count()
                    > entry.getValue().size();
            file.notices().add("not probing " + (isPartly ? "some copies of " : "") + message);
        }
        if (!inlined.isEmpty()) {
            file.notices()
                    .add("calls of " + Suggestions.few(inlined) + " that were inlined in " + file.name()
                            + " are counted, but have no result or duration");
        }
    }

    /** Adds a probe at one place, or returns the reason why that place cannot be probed. */
    private Optional<String> add(PlaceCompiler compiler, Place place, Set<Overlaps.InFile> added) {
        EventSpec.Probe spec = compiler.spec();
        MachineCode code = file.code();
        boolean isEntry = place.kind() == Place.Kind.ENTRY;
        long wanted =
                isEntry && file.isGoCode(place.address()) ? code.afterGoStackCheck(place.address()) : place.address();
        Placement placement = (place.kind() == Place.Kind.INSTRUCTION || place.kind() == Place.Kind.MARKER
                        ? code.placeExactly(wanted)
                        : code.placeNear(wanted))
                .orElse(null);
        if (placement == null) {
            return Optional.of("the kernel cannot probe the instruction there; try a later one, with FUNCTION+OFFSET");
        }
        boolean isInlined = place.kind() == Place.Kind.INLINED;
        Overlaps.InFile key = Overlaps.InFile.of(elf().id(), place);
        if (added.contains(key)) {
            return Optional.empty();
        }
        PlaceCompiler.Result compiled = compiler.at(file, place, placement);
        if (!(compiled instanceof PlaceCompiler.Result.Compiled(Evaluation evaluation))) {
            return Optional.of(((PlaceCompiler.Result.Skipped) compiled).reason());
        }
        added.add(key);
        Set<Long> jumpsBack = jumpsBack(place, wanted, placement.address());
        Probe probe = new Probe(
                all.size(),
                spec.kind(),
                object,
                new Label(place.name()),
                place.source().map(source -> new SourceLine(source.file(), source.line(), source.function())),
                request.details().userStacks()
                        ? SourceFrame.at(place.spot(), place.source().map(Place.Source::file))
                        : List.of(),
                evaluation,
                isInlined,
                !jumpsBack.isEmpty());
        all.add(probe);
        placed.add(new PlacedProbe(probe, place, placement.address(), jumpsBack));
        addTo(sites, placed.getLast());
        return Optional.empty();
    }

    private void addTo(Sites some, PlacedProbe placedProbe) {
        Probe probe = placedProbe.probe();
        Place place = placedProbe.place();
        some.add(probe, place, placedProbe.address());
        some.addJumpsBack(placedProbe.jumpsBack(), place.name());
        if (probe.evaluation().needsArrival()) {
            some.addArrival(place.spot().instance().orElseThrow().outermost().entry(), place.name());
        }
        if (probe.opensCall()) {
            some.catchReturns(place);
        }
        if (probe.kind() == EventSpec.Probe.Kind.INSIDE
                && Timing.takesWaits(request)
                && file.isGoCode(place.address())) {
            some.addScheduler();
        }
    }

    /**
     * Takes the probes that patches can serve away from the breakpoints. Call it once all probes are added.
     *
     * @param imports what any of the target's files imports
     */
    Optional<PatchedFile> patch(Set<String> imports) {
        PatchChoice choice = new PatchChoice(file, routines, imports, placed);
        hasPatches = !choice.detours().isEmpty();
        if (!hasPatches) {
            return Optional.empty();
        }
        Sites patched = new Sites(file, routines);
        sites = new Sites(file, routines);
        placed.forEach(probe -> addTo(choice.isPatched(probe) ? patched : sites, probe));
        patched.addExits();
        NavigableMap<Long, Site> byAddress = new TreeMap<>();
        patched.finish(0, true)
                .forEach(site -> byAddress.put(elf().codeAddress(site.offset()).orElseThrow(), site));
        return Optional.of(new PatchedFile(file.name(), elf().id(), byAddress, choice.detours()));
    }

    /** The jumps to a site that are not a new arrival at its place: the function's loops, and those that pass the place by. */
    private Set<Long> jumpsBack(Place place, long wanted, long site) {
        Set<Long> jumps = new TreeSet<>(place.spot().loops());
        if (place.kind() == Place.Kind.ENTRY || site != wanted) {
            long start = place.kind() == Place.Kind.ENTRY
                    ? place.address()
                    : place.spot()
                            .instance()
                            .map(copy -> copy.outermost().entry())
                            .orElse(place.address());
            jumps.addAll(
                    file.code().body(start).jumpsInto(place.kind() == Place.Kind.ENTRY ? wanted : wanted + 1, site));
        }
        return jumps;
    }

    boolean returnOnlyFromLeaves() {
        return sites.returnOnlyFromLeaves();
    }

    List<Site> sites(int first, boolean needsExits) {
        if (needsExits) {
            sites.addExits();
        }
        return sites.finish(first, hasPatches || request.tuning().exactSites());
    }

    Set<String> notices() {
        return file.notices();
    }

    ElfFile elf() {
        return file.file().elf();
    }

    @Override
    public void close() {
        file.close();
    }
}
