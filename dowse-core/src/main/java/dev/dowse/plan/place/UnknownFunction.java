package dev.dowse.plan.place;

import dev.dowse.binary.demangle.SourceName;
import dev.dowse.binary.dwarf.Subprogram;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.binary.elf.SymbolName;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Setting;
import dev.dowse.wording.Suggestions;
import java.util.List;
import java.util.stream.Stream;

/** Says why a name matches no function in a file, and what to try. */
final class UnknownFunction {
    private final Inspection file;
    private final ObjectFile object;

    UnknownFunction(Inspection file) {
        this.file = file;
        this.object = file.file();
    }

    RequestException error(String typed, boolean isGlob) {
        String name = typed.replaceFirst("@.*", "");
        List<String> versions = object.functions().all().stream()
                .filter(symbol ->
                        symbol.name().equals(name) && !symbol.version().isEmpty())
                .map(symbol -> name + "@" + symbol.version())
                .distinct()
                .toList();
        String advice;
        if (typed.contains("@") && !versions.isEmpty()) {
            advice = "it has " + String.join(" and ", versions);
        } else if (object.elf().symbols().imports().contains(name)) {
            advice = "it only calls it, so name the library that has it, as in libc:" + name;
        } else if (object.elf().isCutShort()) {
            advice = "the file is cut short or damaged, so copy or build it again";
        } else {
            String listing = object.hasAllSymbols()
                    ? Setting.CATALOG + " shows the names that it has"
                    : "it is stripped, and " + Setting.CATALOG + " shows the names that are left";
            advice = Suggestions.orElse(
                    name,
                    allNames(name),
                    listing
                            + file.notices().stream()
                                    .findFirst()
                                    .map(n -> " (" + n + ")")
                                    .orElse(""));
        }
        String what = isGlob ? "no function matches '" : "no function '";
        return new RequestException(what + typed + "' in " + file.name() + "; " + advice);
    }

    /**
     * The names to suggest, with and without qualifiers. Only symbols that share a piece of the typed name are worth
     * demangling.
     */
    private List<String> allNames(String like) {
        String last = SourceName.lastComponent(like);
        List<String> ends =
                List.of(last.substring(0, Math.min(3, last.length())), last.substring(Math.max(0, last.length() - 3)));
        Stream<String> linked = object.functions().all().stream()
                .filter(symbol ->
                        !symbol.name().startsWith("_") || ends.stream().anyMatch(symbol.name()::contains))
                .map(symbol -> SourceName.withoutTemplates(
                        SymbolName.of(symbol, object).source().plain()))
                .flatMap(name -> Stream.of(name, SourceName.lastComponent(name)));
        return Stream.concat(linked, file.debug().functions().stream().map(Subprogram::simpleName))
                .distinct()
                .toList();
    }
}
