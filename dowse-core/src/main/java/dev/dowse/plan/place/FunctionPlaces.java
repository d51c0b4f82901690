package dev.dowse.plan.place;

import dev.dowse.binary.demangle.SourceName;
import dev.dowse.binary.dwarf.InlinedEntries;
import dev.dowse.binary.dwarf.Instance;
import dev.dowse.binary.dwarf.Spot;
import dev.dowse.binary.dwarf.Subprogram;
import dev.dowse.binary.elf.Extent;
import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.binary.elf.SymbolName;
import dev.dowse.request.RequestException;
import dev.dowse.wording.StartSteps;
import dev.dowse.wording.Suggestions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;

/** The places where the functions of a name begin: their symbols, their clones and their inlined copies. */
final class FunctionPlaces {
    /** More would take minutes and gigabytes to plan and to place. */
    private static final int MOST_FUNCTIONS = 20_000;

    private final Inspection file;
    private final ObjectFile object;
    private final String typed;
    private final NamePattern pattern;
    private final String version;

    private final List<Match> symbols = new ArrayList<>();
    private final Map<Subprogram, String> functions = new LinkedHashMap<>();
    private final Set<Long> addresses = new HashSet<>();
    private final Set<String> splitUnseen = new TreeSet<>();
    private int bestRank = NamePattern.NO_MATCH - 1;

    /** A symbol that matches; {@code isExact} if the symbol was named with its suffix. */
    private record Match(FunctionSymbol symbol, SymbolName name, SourceName source, boolean isExact) {}

    FunctionPlaces(Inspection file, String typed) {
        this.file = file;
        this.object = file.file();
        this.typed = typed;
        this.version = typed.contains("@") ? typed.substring(typed.lastIndexOf('@') + 1) : "";
        StartSteps.begin(() -> "looking for " + typed + " in " + file.name());
        this.pattern = new NamePattern(typed.replaceFirst("@.*", ""));
        object.functions().holding(pattern.wordOfSymbols()).stream().distinct().forEach(this::consider);
        requireFew();
        if (version.isEmpty()) {
            // Lambdas are defined within other functions.
            (pattern.isGlob() || typed.contains("operator")
                            ? file.debug().functions()
                            : file.debug().functionsNamed(pattern::mayMatchSimple))
                    .forEach(this::consider);
        }
    }

    private boolean admits(int rank) {
        if (rank < bestRank) {
            bestRank = rank;
            symbols.clear();
            addresses.clear();
            functions.clear();
        }
        return rank == bestRank;
    }

    private void consider(FunctionSymbol symbol) {
        if (!(version.isEmpty() || version.equals(symbol.version()))
                || object.elf().codeOffset(symbol.address()).isEmpty()) {
            return;
        }
        SymbolName name = SymbolName.of(symbol, object);
        boolean isExact = pattern.rankSymbol(symbol.name()) == 0;
        Optional<SourceName> copied = name.thunkTarget()
                .filter(target -> !isExact && pattern.rank(target) <= bestRank && holdsCopy(symbol, target));
        SourceName source = copied.orElseGet(name::source);
        int rank = isExact
                ? 0
                : name.isContinuation() || (name.isStub() && copied.isEmpty())
                        ? NamePattern.NO_MATCH
                        : Math.min(pattern.rank(source), pattern.rankSymbol(name.base()));
        if (admits(rank)) {
            symbols.add(
                    new Match(symbol, name, source, isExact && !name.suffix().isEmpty()));
            addresses.add(symbol.address());
            // A match of a whole name is not displaced by a later one.
            if (rank <= NamePattern.WHOLE_BY_GLOB) {
                requireFew();
            }
        }
    }

    private void requireFew() {
        if (addresses.size() > MOST_FUNCTIONS) {
            throw new RequestException(typed + " matches more than " + MOST_FUNCTIONS + " functions in " + file.name()
                    + "; narrow it, or give several events that each match fewer");
        }
    }

    /** GCC can copy a small function into its thunk, and describes nothing there. */
    private boolean holdsCopy(FunctionSymbol thunk, SourceName target) {
        return file.debug()
                        .functionAt(thunk.address())
                        .filter(function -> function.chainAt(thunk.address()).size() > 1)
                        .isEmpty()
                && file.code().body(thunk.address()).callees().stream()
                        .allMatch(callee -> object.functions()
                                .covering(callee)
                                .filter(other -> !SymbolName.of(other, object)
                                        .source()
                                        .plain()
                                        .equals(target.plain()))
                                .isPresent());
    }

    private void consider(Subprogram function) {
        if (pattern.mayMatchSimple(function.simpleName())
                && !function.simpleName().isEmpty()
                && !function.isContinuation()
                && admits(pattern.rank(function.name()))) {
            functions.putIfAbsent(function, function.name().plain());
        }
    }

    /** The entries of the matching functions that have code of their own; throws if there are none. */
    List<Place> withCode() {
        List<Place> places = entries();
        if (places.isEmpty()) {
            throw functions.isEmpty()
                    ? new UnknownFunction(file).error(typed, pattern.isGlob())
                    : new RequestException(
                            typed + " in " + file.name() + " exists only inlined; name it, or one of its lines");
        }
        return places;
    }

    /**
     * Finds all the places. A glob takes the functions that exist only inlined if {@code takesAll}; they have no return
     * to time.
     */
    List<Place> find(boolean takesAll) {
        List<Place> places = new ArrayList<>(entries());
        new MergedFunctions(file).warnOf(places);
        Map<String, String> withCode = addOrigins(places);
        InlinedEntries inlined = new InlinedEntries(file.debug(), file.code(), file.statements());
        boolean takesInlined = takesAll || !pattern.isGlob() || places.isEmpty();
        Set<String> split = symbols.stream()
                .filter(match -> match.name().isRest())
                .map(match -> match.source().plain())
                .collect(Collectors.toSet());
        Set<String> left = new TreeSet<>();
        Set<List<Long>> seen = new HashSet<>();
        functions.forEach((function, name) -> {
            if (takesInlined || withCode.containsKey(function.name().full()) || split.contains(name)) {
                inlined.of(function).stream()
                        .filter(spot -> seen.add(List.of(spot.address(), (long) spot.view(), (long) name.hashCode())))
                        .forEach(spot -> places.add(Place.of(Place.Kind.INLINED, name, spot)));
            } else {
                left.add(name);
            }
        });
        if (!left.isEmpty()) {
            file.notices()
                    .add(typed + " leaves out what exists only inlined in " + file.name() + ", and has no return: "
                            + Suggestions.few(left) + "; uprobe: takes those too");
        }
        symbols.stream()
                .filter(match -> match.name().isRest() && !match.isExact())
                .distinct()
                .forEach(rest -> coverRest(rest, places));
        if (!splitUnseen.isEmpty()) {
            file.notices()
                    .add("the compiler split " + Suggestions.few(splitUnseen) + " in " + file.name()
                            + " and may have inlined " + (splitUnseen.size() == 1 ? "its start" : "their starts")
                            + "; without debug information, calls that end there are not seen");
        }
        if (places.isEmpty()) {
            throw functions.isEmpty()
                    ? new UnknownFunction(file).error(typed, pattern.isGlob())
                    : new RequestException(
                            "no instruction of " + typed + " is left in " + file.name() + "; probe its caller");
        }
        return places;
    }

    private List<Place> entries() {
        Map<Long, Match> byAddress = new TreeMap<>();
        Comparator<Match> plainest = Comparator.comparing(Match::symbol, FunctionSymbol.PLAINEST_FIRST);
        for (Match match : symbols) {
            if (!match.name().isRest() || match.isExact()) {
                byAddress.merge(match.symbol().address(), match, BinaryOperator.minBy(plainest));
            }
        }
        dropInnerVariants(byAddress);
        Map<Long, Place> places = new TreeMap<>();
        IndirectFunctions indirect = new IndirectFunctions(file);
        for (Match match : byAddress.values()) {
            FunctionSymbol symbol = match.symbol();
            String name =
                    match.source().plain() + (match.isExact() ? match.name().suffix() : "");
            for (long address :
                    symbol.indirect() ? indirect.implementations(symbol, pattern.isGlob()) : Set.of(symbol.address())) {
                Place place = match.name().isContinuation()
                        ? Place.of(Place.Kind.INSTRUCTION, name, Spot.instruction(file.debug(), address))
                        : Place.of(Place.Kind.ENTRY, name, Spot.entry(file.debug(), address));
                places.merge(
                        address,
                        place,
                        BinaryOperator.minBy(Comparator.comparing(Place::name, FunctionSymbol.PLAINEST_NAME)));
            }
        }
        // A function can be known only to DWARF, or there by another name than its symbol's.
        functions.forEach((function, name) -> function.instances().stream()
                .filter(instance -> object.functions().startingAt(instance.entry()).stream()
                        .noneMatch(symbol -> symbol.indirect()
                                || SymbolName.of(symbol, object).isRest()
                                || SymbolName.of(symbol, object).isContinuation()
                                || SymbolName.of(symbol, object).isStub()
                                || SymbolName.of(symbol, object)
                                        .source()
                                        .plain()
                                        .equals(name)))
                .filter(instance -> !object.isGo()
                        || object.functions().startingAt(instance.entry()).isEmpty())
                .forEach(instance -> places.putIfAbsent(
                        instance.entry(),
                        Place.of(Place.Kind.ENTRY, name, Spot.entry(file.debug(), instance.entry())))));
        return List.copyOf(places.values());
    }

    /** C++ has several symbols for one constructor or destructor, and one may do its work by calling another. */
    private void dropInnerVariants(Map<Long, Match> byAddress) {
        Map<String, List<Match>> variants = byAddress.values().stream()
                .filter(match -> match.symbol().name().startsWith("_Z")
                        && match.source().full().endsWith(")"))
                .collect(Collectors.groupingBy(match -> match.source().full()));
        for (List<Match> same : variants.values()) {
            for (Match outer : same.size() > 1 ? same : List.<Match>of()) {
                Set<Long> callees = file.code().body(outer.symbol().address()).callees();
                if (same.stream()
                        .anyMatch(inner ->
                                !inner.name().base().equals(outer.name().base())
                                        && callees.contains(inner.symbol().address()))) {
                    byAddress.remove(outer.symbol().address());
                }
            }
        }
    }

    /** Adds the DWARF functions that the entries belong to, and maps their full names to the entries' names. */
    private Map<String, String> addOrigins(List<Place> entries) {
        Map<String, String> names = new HashMap<>();
        Set<String> external = new HashSet<>();
        boolean isExact = symbols.stream().anyMatch(Match::isExact);
        for (Place entry : entries) {
            entry.spot()
                    .instance()
                    .map(Instance::function)
                    .filter(function -> !isExact)
                    .ifPresent(function -> {
                        functions.put(function, entry.name());
                        names.put(function.name().full(), entry.name());
                        if (function.isExternal()) {
                            external.add(function.simpleName());
                        }
                    });
        }
        external.removeIf(name -> !pattern.isGlob() && name.equals(SourceName.lastComponent(typed)));
        for (Subprogram function :
                external.isEmpty() ? List.<Subprogram>of() : file.debug().functionsNamed(external::contains)) {
            if (external.contains(function.simpleName())
                    && function.isExternal()
                    && names.containsKey(function.name().full())) {
                functions.put(function, names.get(function.name().full()));
            }
        }
        return names;
    }

    /** The rest of a split function is called by its start, which is probed already wherever it can be seen. */
    private void coverRest(Match rest, List<Place> places) {
        String name = rest.source().plain();
        long address = rest.symbol().address();
        Optional<Subprogram> function = file.debug().functionAt(address).map(Instance::function);
        if (function.isEmpty()) {
            splitUnseen.add(name);
        }
        Set<Long> probed = places.stream()
                .filter(place -> place.name().equals(name))
                .flatMap(place -> object.extentAt(place.address()).stream())
                .map(Extent::start)
                .collect(Collectors.toSet());
        if (probed.isEmpty()) {
            places.add(Place.of(Place.Kind.ENTRY, name, Spot.entry(file.debug(), address)));
            return;
        }
        for (long call : file.code().callsOf(address)) {
            long caller = file.debug()
                    .functionAt(call)
                    .map(Instance::entry)
                    .orElse(object.extentAt(call).orElseThrow().start());
            boolean isCovered = probed.contains(caller)
                    || probed.contains(object.extentAt(call).orElseThrow().start());
            if (!isCovered) {
                places.add(Place.of(Place.Kind.INLINED, name, new Spot(Optional.empty(), call, 0, 0)));
            }
        }
    }
}
