package dev.dowse.plan.place;

import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.binary.elf.SymbolName;
import dev.dowse.wording.Suggestions;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Says when the compiler or the linker has given different functions one copy of their code. */
final class MergedFunctions {
    private final Inspection file;

    MergedFunctions(Inspection file) {
        this.file = file;
    }

    void warnOf(List<Place> entries) {
        List<String> merged = entries.stream()
                .map(this::sharers)
                .filter(names -> names.size() > 1)
                .map(names -> String.join(" = ", names))
                .toList();
        if (!merged.isEmpty()) {
            file.notices()
                    .add("these functions in " + file.name()
                            + " share their code, so a probe on one sees the calls of all: " + Suggestions.few(merged));
        }
    }

    /**
     * The functions that share an entry's code, without aliases. An alias is only a symbol, while each function of a
     * source has an entry in the debug information or a mangled name.
     */
    private Set<String> sharers(Place entry) {
        List<FunctionSymbol> symbols = file.file().functions().startingAt(entry.address());
        if (symbols.size() < 2) {
            return Set.of();
        }
        String own = entry.spot()
                .instance()
                .map(function -> function.function().simpleName())
                .orElse("");
        return symbols.stream()
                .map(symbol -> SymbolName.of(symbol, file.file()))
                .filter(name -> !name.isStub())
                .filter(name -> !name.source().plain().equals(name.base())
                        || name.base().equals(own)
                        || file.debug().hasFunctionWithoutCode(name.base()))
                .map(name -> name.source().plain())
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
