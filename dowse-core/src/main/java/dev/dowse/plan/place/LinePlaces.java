package dev.dowse.plan.place;

import dev.dowse.binary.dwarf.Unit;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Suggestions;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The places where a line of source starts to run. */
final class LinePlaces {
    private static final int NEAR = 3;

    private final Inspection file;

    LinePlaces(Inspection file) {
        this.file = file;
    }

    /** The files with code whose paths end in a name; never empty. */
    SortedMap<String, List<Unit>> sources(String name) {
        if (file.debug().isEmpty()) {
            throw new RequestException(
                    file.name() + " has no debug information, which a line needs" + file.withoutDebugInfo());
        }
        String wanted = name.replaceFirst("^(\\.\\.?/)+", "");
        String last = wanted.substring(wanted.lastIndexOf('/') + 1);
        SortedMap<String, List<Unit>> found = file.statements()
                .files(path -> path.equals(wanted) || path.endsWith("/" + wanted) || wanted.endsWith("/" + path), last);
        if (found.isEmpty()) {
            Set<String> elsewhere = file.statements()
                    .files(path -> ("/" + path).endsWith("/" + last), last)
                    .keySet();
            throw new RequestException("no code in " + file.name() + " comes from a file '" + name + "'; "
                    + (elsewhere.isEmpty()
                            ? Suggestions.orElse(last, file.statements().allFileNames(), "check the name")
                            : "it has " + Suggestions.few(elsewhere)));
        }
        return found.containsKey(wanted) ? found.subMap(wanted, wanted + "\0") : found;
    }

    List<Place> find(String name, int line) {
        SortedMap<String, List<Unit>> sources = sources(name);
        if (sources.size() > 1) {
            throw new RequestException("several files in " + file.name() + " are called " + name + ": "
                    + String.join(", ", sources.keySet()) + "; give more of the path");
        }
        String path = sources.firstKey();
        List<Unit> units = sources.firstEntry().getValue();
        List<Place> places = on(path, line, units);
        if (places.isEmpty()) {
            NavigableSet<Integer> lines = file.statements().lines(path, units);
            String near = Stream.concat(
                            lines.headSet(line, false).descendingSet().stream().limit(NEAR),
                            lines.tailSet(line, false).stream().limit(NEAR))
                    .sorted()
                    .map(String::valueOf)
                    .collect(Collectors.joining(", "));
            throw new RequestException("line " + line + " of " + path + " has no code in " + file.name()
                    + "; the nearest that do are " + near);
        }
        long unseen =
                file.statements().copiesWithout(places.stream().map(Place::spot).toList());
        if (unseen > 0) {
            file.notices()
                    .add(places.getFirst().name() + " has no instruction of its own in " + unseen + " inlined "
                            + (unseen == 1 ? "copy" : "copies") + " of its function, and is not counted there");
        }
        return places;
    }

    List<Place> on(String path, int line, List<Unit> units) {
        String name = path.substring(path.lastIndexOf('/') + 1) + ":" + line;
        return file.statements().spots(path, line, units).stream()
                .map(spot -> new Place(
                        spot.isFunctionEntry() ? Place.Kind.ENTRY : Place.Kind.LINE,
                        name,
                        spot,
                        Optional.of(new Place.Source(
                                path,
                                line,
                                spot.instance()
                                        .map(copy -> copy.function().name().plain()))),
                        Optional.empty()))
                .toList();
    }
}
