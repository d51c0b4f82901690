package dev.dowse.plan.place;

import dev.dowse.binary.dwarf.Instance;
import dev.dowse.binary.dwarf.Subprogram;
import dev.dowse.binary.dwarf.Unit;
import dev.dowse.request.RequestException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What can be probed in one file, described for a person. */
public final class Listings {
    private static final Pattern SOURCE_FILE = Pattern.compile(
            "(.*\\.(?:c|h|cc|hh|cpp|hpp|cxx|hxx|C|S|rs|go|inc|tcc))(?::(?:\\*|(\\d{1,9})(?:-(\\d{1,9}))?))?");

    private final Inspection file;

    /** One item of a listing; {@code where} names its place as a probe would. */
    public record Entry(String where, Place place, Optional<String> signature, List<String> variables) {}

    public Listings(Inspection file) {
        this.file = file;
    }

    private PlaceNames names(Place place) {
        return new PlaceNames(file, place, place.address(), false);
    }

    public List<Entry> markers(String pattern) {
        return new MarkerPlaces(file)
                .find(pattern).stream()
                        .map(place -> {
                            List<String> arguments =
                                    place.marker().orElseThrow().arguments();
                            List<String> typed = IntStream.range(0, arguments.size())
                                    .mapToObj(i -> MarkerArguments.type(arguments.get(i))
                                                    .name() + " arg" + i)
                                    .toList();
                            return new Entry(
                                    place.name(), place, Optional.of("(" + String.join(", ", typed) + ")"), List.of());
                        })
                        .collect(Collectors.collectingAndThen(Collectors.toList(), Listings::distinct));
    }

    /** The lines of a file, if the pattern names one; otherwise functions, or with {@code byLine} their lines. */
    public List<Entry> of(String pattern, boolean byLine) {
        Matcher source = SOURCE_FILE.matcher(pattern);
        Matcher line = Places.LINE.matcher(pattern);
        if (source.matches() && !(file.file().isGo() && !pattern.contains(".go"))) {
            int from = source.group(2) == null ? 0 : Integer.parseInt(source.group(2));
            int to = source.group(3) != null ? Integer.parseInt(source.group(3)) : from > 0 ? from : Integer.MAX_VALUE;
            return from == to
                    ? lineEntries(new LinePlaces(file).find(source.group(1), from), source.group(1))
                    : lines(source.group(1), from, to);
        }
        if (line.matches()) {
            return lineEntries(
                    new LinePlaces(file).find(line.group(1), Integer.parseInt(line.group(2))), line.group(1));
        }
        List<Place> places = new FunctionPlaces(file, pattern).find(true);
        if (!byLine) {
            return distinct(places.stream()
                    .filter(place -> place.kind() != Place.Kind.INLINED
                            || place.spot().instance().isPresent())
                    .map(place -> new Entry(place.name(), place, names(place).signature(), List.of()))
                    .sorted(Comparator.comparing(Entry::where))
                    .toList());
        }
        Set<Subprogram> functions = places.stream()
                .flatMap(place -> place.spot().instance().stream())
                .map(Instance::function)
                .collect(Collectors.toSet());
        if (functions.isEmpty()) {
            throw new RequestException(
                    "the lines of " + pattern + " in " + file.name() + " are not known" + file.withoutDebugInfo());
        }
        Map<String, Integer> firstLines = new TreeMap<>();
        functions.forEach(function -> firstLines.merge(function.file(), function.line(), Math::min));
        return firstLines.entrySet().stream()
                .flatMap(first -> lines(first.getKey(), first.getValue(), Integer.MAX_VALUE, functions).stream())
                .toList();
    }

    private List<Entry> lines(String name, int from, int to) {
        return lines(name, from, to, Set.of());
    }

    /** The entries for a range of a file's lines, within the given functions, or within all if none are given. */
    private List<Entry> lines(String name, int from, int to, Set<Subprogram> functions) {
        LinePlaces lines = new LinePlaces(file);
        SortedMap<String, List<Unit>> sources = lines.sources(name);
        List<Entry> entries = new ArrayList<>();
        sources.forEach((path, units) -> {
            String base = path.substring(path.lastIndexOf('/') + 1);
            String shown = lines.sources(base).size() == 1 ? base : path;
            for (int line : file.statements().lines(path, units).subSet(from, true, Math.max(from, to), true)) {
                List<Place> places = lines.on(path, line, units).stream()
                        .filter(place -> functions.isEmpty()
                                || place.spot()
                                        .instance()
                                        .map(Instance::function)
                                        .filter(functions::contains)
                                        .isPresent())
                        .toList();
                entries.addAll(lineEntries(places, shown));
            }
        });
        return entries;
    }

    /** A single entry that stands for all the copies of a line. */
    private List<Entry> lineEntries(List<Place> places, String source) {
        List<String> variables = places.stream()
                .flatMap(place -> names(place).localNames().stream())
                .distinct()
                .toList();
        return places.stream()
                .max(Comparator.comparing(place -> place.spot().instance().isPresent()))
                .map(place -> new Entry(source + ":" + place.spot().line(), place, Optional.empty(), variables))
                .stream()
                .toList();
    }

    private static List<Entry> distinct(List<Entry> entries) {
        Set<List<Object>> seen = new HashSet<>();
        return entries.stream()
                .filter(entry -> seen.add(List.of(entry.where(), entry.signature())))
                .toList();
    }
}
