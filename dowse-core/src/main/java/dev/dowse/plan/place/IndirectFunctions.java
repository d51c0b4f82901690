package dev.dowse.plan.place;

import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.linux.sys.OwnLibraries;
import dev.dowse.request.RequestException;
import java.util.Set;

/** Resolves an indirect function (IFUNC), whose symbol is only its resolver, to the code that calls really reach. */
final class IndirectFunctions {
    /** glibc takes these functions from the vDSO, which is in no file. */
    private static final Set<String> IN_VDSO = Set.of("time", "gettimeofday", "__gettimeofday");

    private final Inspection file;

    IndirectFunctions(Inspection file) {
        this.file = file;
    }

    /**
     * The implementation that the resolver chooses, if that is known, or else all that it can choose. The set can be
     * empty only with {@code isOptional}.
     */
    Set<Long> implementations(FunctionSymbol symbol, boolean isOptional) {
        boolean inVdso = IN_VDSO.contains(symbol.name()) && file.isLibc();
        Set<Long> choices = inVdso ? Set.of() : file.code().choicesOf(symbol.address());
        if (choices.isEmpty()) {
            String problem = symbol.name() + " in " + file.name() + ": it is an indirect function (IFUNC), "
                    + (inVdso
                            ? "whose code is in the vDSO, where no probe can go; probe its caller"
                            : "and its resolver does not show what it chooses; name an implementation");
            if (!isOptional) {
                throw new RequestException("cannot probe " + problem);
            }
            file.notices().add("not probing " + problem);
        }
        return choices.size() > 1 && file.sharesLoader()
                ? OwnLibraries.choice(file.file().elf().path(), symbol.name())
                        .filter(choices::contains)
                        .map(Set::of)
                        .orElse(choices)
                : choices;
    }
}
