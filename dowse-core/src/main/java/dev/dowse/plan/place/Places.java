package dev.dowse.plan.place;

import dev.dowse.binary.dwarf.Spot;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Extent;
import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.binary.elf.SymbolName;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the places that a probe's WHERE means, in one file. */
public final class Places {
    private static final Pattern NUMBERED = Pattern.compile("(?:(.*[^+])?(\\+))?(0[xX]\\p{XDigit}{1,16}|\\d{1,18})");
    static final Pattern LINE = Pattern.compile("(.*[^:]):(\\d{1,9})");

    private final Inspection file;

    public Places(Inspection file) {
        this.file = file;
    }

    /** The places of a probe; throws {@link RequestException} if there are none. */
    public List<Place> find(EventSpec.Probe spec) {
        String where = spec.where();
        if (spec.kind() == EventSpec.Probe.Kind.USDT) {
            return new MarkerPlaces(file).find(where);
        }
        Matcher line = LINE.matcher(where);
        if (line.matches()) {
            return new LinePlaces(file).find(line.group(1), Integer.parseInt(line.group(2)));
        }
        Matcher numbered = NUMBERED.matcher(where);
        if (!numbered.matches()) {
            return new FunctionPlaces(file, where).find(spec.kind() == EventSpec.Probe.Kind.UPROBE);
        }
        String digits = numbered.group(3);
        boolean hex = digits.regionMatches(true, 0, "0x", 0, 2);
        long number = hex ? Long.parseUnsignedLong(digits.substring(2), 16) : Long.parseLong(digits);
        if (numbered.group(1) == null) {
            ElfFile elf = file.file().elf();
            long address =
                    numbered.group(2) == null ? number : elf.codeAddress(number).orElseThrow(() -> notCode(where));
            return List.of(at(address, where));
        }
        return new FunctionPlaces(file, numbered.group(1))
                .withCode().stream()
                        .map(function -> number == 0 ? function : inside(function, number, where))
                        .toList();
    }

    /** The first instructions of a function, without its inlined copies. */
    public List<Place> entriesOf(String function) {
        return new FunctionPlaces(file, function).withCode();
    }

    /** The instructions by which a function returns. */
    public List<Place> returnsOf(String function) {
        return entriesOf(function).stream()
                .flatMap(entry -> file.code().exitsOf(entry.address()).returns().stream())
                .map(address -> at(address, function))
                .toList();
    }

    private Place inside(Place function, long distance, String where) {
        long address = function.address() + distance;
        if (file.file()
                .extentAt(address)
                .filter(extent -> extent.start() == function.address())
                .isEmpty()) {
            throw new RequestException(where + " is past the end of " + function.name() + " in " + file.name()
                    + "; 'objdump -d' shows its instructions");
        }
        Place place = at(address, where);
        return Place.of(place.kind(), function.name() + "+0x" + Long.toHexString(distance), place.spot());
    }

    /**
     * The place at an address, which must start an instruction: a breakpoint in the middle of one would change that
     * instruction.
     */
    private Place at(long address, String where) {
        ObjectFile object = file.file();
        if (object.elf().codeOffset(address).isEmpty()) {
            throw notCode(where);
        }
        Optional<FunctionSymbol> function = object.functions().covering(address);
        Optional<Long> start = function.map(FunctionSymbol::address)
                .or(() -> object.extentAt(address).map(Extent::start));
        if (start.isEmpty() && address != object.elf().entry()) {
            throw new RequestException("cannot tell whether an instruction starts at " + where + " in " + file.name()
                    + ": no symbol or unwind table covers it; probe a copy that is not stripped");
        }
        long distance = address - start.orElse(address);
        if (!file.code().startsInstruction(address - distance, address)) {
            throw new RequestException(
                    "no instruction starts at " + where + " in " + file.name() + "; 'objdump -d' shows where they do");
        }
        String name = function.map(f -> SymbolName.of(f, object).source().plain()
                        + (distance == 0 ? "" : "+0x" + Long.toHexString(distance)))
                .orElse("0x" + Long.toHexString(address));
        return distance == 0 && !file.code().hasFrameAt(address)
                ? Place.of(Place.Kind.ENTRY, name, Spot.entry(file.debug(), address))
                : Place.of(Place.Kind.INSTRUCTION, name, Spot.instruction(file.debug(), address));
    }

    private RequestException notCode(String where) {
        return new RequestException("there is no code at " + where + " in " + file.name()
                + "; give an address as nm prints it, or +0xOFFSET for an offset in the file");
    }
}
