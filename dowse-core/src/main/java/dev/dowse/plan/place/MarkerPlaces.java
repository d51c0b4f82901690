package dev.dowse.plan.place;

import dev.dowse.binary.dwarf.Spot;
import dev.dowse.binary.elf.Marker;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Setting;
import dev.dowse.wording.Suggestions;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/** The sites of USDT markers. */
final class MarkerPlaces {
    private final Inspection file;

    MarkerPlaces(Inspection file) {
        this.file = file;
    }

    /** Finds the markers that match. {@code where} is PROVIDER:NAME, or NAME; either can be a glob. */
    List<Place> find(String where) {
        List<Marker> all = Marker.in(file.file().elf()).stream()
                .filter(marker -> file.file().elf().codeOffset(marker.address()).isPresent())
                .toList();
        Predicate<String> isWanted = Glob.matcher(where);
        Function<Marker, String> nameOf = where.contains(":") ? Marker::fullName : Marker::name;
        List<Place> places = all.stream()
                .filter(marker -> isWanted.test(nameOf.apply(marker)))
                .map(marker -> new Place(
                        Place.Kind.MARKER,
                        marker.fullName(),
                        Spot.instruction(file.debug(), marker.address()),
                        Optional.empty(),
                        Optional.of(marker)))
                .toList();
        if (places.isEmpty()) {
            throw new RequestException(
                    all.isEmpty()
                            ? file.name() + " has no USDT markers; probe its functions instead"
                            : "no USDT marker '" + where + "' in " + file.name() + "; "
                                    + Suggestions.orElse(
                                            where,
                                            all.stream().map(nameOf).toList(),
                                            Setting.LIST.with("usdt:OBJECT") + " shows them"));
        }
        return places;
    }
}
