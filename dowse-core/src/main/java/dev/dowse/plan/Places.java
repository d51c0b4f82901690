package dev.dowse.plan;

import dev.dowse.binary.ElfFile;
import dev.dowse.binary.FunctionSymbol;
import dev.dowse.request.RequestException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the instructions that a probe's WHERE means, in one file. */
final class Places {
    private static final Pattern NUMBERED = Pattern.compile("(?:(.*)\\+)?(0[xX]\\p{XDigit}{1,16}|\\d{1,18})");

    /**
     * An instruction.
     *
     * @param names every function that starts there
     * @param obstacle why it must not be probed, if there is a reason
     */
    record Place(
            String name, long address, long offset, boolean isEntry, Set<String> names, Optional<String> obstacle) {}

    private final ElfFile elf;
    private final String file;

    Places(ElfFile elf, String file) {
        this.elf = elf;
        this.file = file;
    }

    List<Place> find(String where) {
        Matcher numbered = NUMBERED.matcher(where);
        if (!numbered.matches()) {
            return functions(where);
        }
        String base = numbered.group(1);
        String digits = numbered.group(2);
        boolean hex = digits.regionMatches(true, 0, "0x", 0, 2);
        long number = hex ? Long.parseUnsignedLong(digits.substring(2), 16) : Long.parseLong(digits);
        if (base == null) {
            return List.of(at(number, where));
        }
        if (base.isEmpty()) {
            return List.of(at(elf.codeAddress(number).orElseThrow(() -> notCode(where)), where));
        }
        return functions(base).stream()
                .map(function ->
                        number == 0 || function.obstacle().isPresent() ? function : inside(function, number, where))
                .toList();
    }

    private List<Place> functions(String pattern) {
        Predicate<String> isWanted = Glob.matcher(pattern);
        Map<Long, FunctionSymbol> chosen = new TreeMap<>();
        for (FunctionSymbol symbol : elf.functions().all()) {
            if (isWanted.test(symbol.name()) && elf.codeOffset(symbol.address()).isPresent()) {
                chosen.merge(
                        symbol.address(), symbol, (a, b) -> FunctionSymbol.PLAINEST_FIRST.compare(a, b) <= 0 ? a : b);
            }
        }
        if (chosen.isEmpty()) {
            throw unknown(pattern);
        }
        Map<Long, Set<String>> aliases = namesAt(chosen.keySet());
        // An older version of an indirect function can be a plain one, but it is not the one that programs call.
        Set<String> indirect = chosen.values().stream()
                .filter(FunctionSymbol::indirect)
                .map(FunctionSymbol::name)
                .collect(Collectors.toSet());
        return chosen.values().stream()
                .map(symbol -> new Place(
                        symbol.name(),
                        symbol.address(),
                        elf.codeOffset(symbol.address()).orElseThrow(),
                        true,
                        aliases.getOrDefault(symbol.address(), Set.of()),
                        indirect.contains(symbol.name())
                                ? Optional.of("it is an indirect function (IFUNC), whose symbol only chooses an"
                                        + " implementation; probe its caller, or an implementation by address")
                                : Optional.empty()))
                .toList();
    }

    private Map<Long, Set<String>> namesAt(Set<Long> addresses) {
        Map<Long, Set<String>> names = new HashMap<>();
        for (FunctionSymbol symbol : elf.functions().all()) {
            if (addresses.contains(symbol.address())) {
                names.computeIfAbsent(symbol.address(), key -> new HashSet<>()).add(symbol.name());
            }
        }
        return names;
    }

    private Place inside(Place function, long distance, String where) {
        long address = function.address() + distance;
        if (elf.functions()
                .covering(address)
                .filter(f -> f.address() == function.address())
                .isEmpty()) {
            throw new RequestException(where + " is past the end of " + function.name() + " in " + file
                    + "; 'objdump -d' shows its instructions");
        }
        return at(address, where);
    }

    /** A breakpoint in the middle of an instruction would change that instruction. */
    private Place at(long address, String where) {
        long offset = elf.codeOffset(address).orElseThrow(() -> notCode(where));
        Optional<FunctionSymbol> function = elf.functions().covering(address);
        OptionalLong start =
                function.isPresent() ? OptionalLong.of(function.get().address()) : elf.unwindStart(address);
        if (start.isEmpty() && address != elf.entry()) {
            throw new RequestException("cannot tell whether an instruction starts at " + where + " in " + file
                    + ": no symbol or unwind table covers it; probe a copy that is not stripped");
        }
        long distance = address - start.orElse(address);
        if (!elf.startsInstruction(address - distance, address)) {
            throw new RequestException(
                    "no instruction starts at " + where + " in " + file + "; 'objdump -d' shows where they do");
        }
        String name = function.map(f -> distance == 0 ? f.name() : f.name() + "+0x" + Long.toHexString(distance))
                .orElse("0x" + Long.toHexString(address));
        Set<String> names = namesAt(Set.of(address)).getOrDefault(address, Set.of());
        return new Place(name, address, offset, distance == 0, names, Optional.empty());
    }

    private RequestException notCode(String where) {
        return new RequestException("there is no code at " + where + " in " + file
                + "; give an address as nm prints it, or +0xOFFSET for an offset in the file");
    }

    private RequestException unknown(String pattern) {
        String advice;
        if (elf.imports().contains(pattern)) {
            advice = "it only calls it, so name the library that has it, as in libc:" + pattern;
        } else {
            List<String> names =
                    elf.functions().all().stream().map(FunctionSymbol::name).toList();
            String listing = elf.hasSection(".symtab")
                    ? "'nm' lists the names that it has"
                    : "it is stripped, and 'nm -D' lists the names that are left";
            advice = Suggestions.orElse(pattern, names, listing);
        }
        String what = Glob.isPattern(pattern) ? "no function matches '" : "no function '";
        return new RequestException(what + pattern + "' in " + file + "; " + advice);
    }
}
