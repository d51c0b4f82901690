package dev.dowse.binary;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A symbol's name, apart from the suffix that says what the compiler made of the function. */
public record SymbolName(String base, String suffix) {
    private static final Pattern SUFFIX =
            Pattern.compile("\\.(constprop|isra|part|cold|lto_priv|localalias|llvm|__uniq|specialized|\\d+)(\\.|$)");

    public static SymbolName of(FunctionSymbol symbol, ObjectFile file) {
        String name = symbol.name();
        Matcher suffix = name.indexOf('.') > 0 && !file.isGo() ? SUFFIX.matcher(name) : null;
        return suffix != null && suffix.find()
                ? new SymbolName(name.substring(0, suffix.start()), name.substring(suffix.start()))
                : new SymbolName(name, "");
    }

    public SourceName source() {
        return SourceName.of(base);
    }

    /** Code that is seldom run, and is jumped to from the rest. */
    public boolean isCold() {
        return suffix.contains(".cold");
    }

    /** All but the start of a function, which calls this. */
    public boolean isRest() {
        return suffix.contains(".part");
    }

    /** C++'s thunks and guards, which lead to the function that they are named after, and mold's names for stubs. */
    public boolean isStub() {
        return base.startsWith("_ZT") || base.startsWith("_ZG") || base.endsWith("$plt") || base.endsWith("$pltgot");
    }
}
