package dev.dowse.binary.elf;

import dev.dowse.binary.demangle.SourceName;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A symbol's name, apart from the suffix that says what the compiler made of the function. */
public record SymbolName(String base, String suffix) {
    private static final String THUNK = "thunk to ";
    private static final Pattern SUFFIX = Pattern.compile(
            "\\.(constprop|isra|part|cold|lto_priv|localalias|llvm|__uniq|specialized|resume|destroy|cleanup|actor|\\d+)(\\.|$)");

    public static SymbolName of(FunctionSymbol symbol, ObjectFile file) {
        return file.isGo() ? new SymbolName(symbol.name(), "") : of(symbol.name());
    }

    public static SymbolName of(String name) {
        Matcher suffix = name.indexOf('.') > 0 ? SUFFIX.matcher(name) : null;
        return suffix != null && suffix.find()
                ? new SymbolName(name.substring(0, suffix.start()), name.substring(suffix.start()))
                : new SymbolName(name, "");
    }

    public SourceName source() {
        return SourceName.of(base);
    }

    /**
     * Whether this is code that no call of the function begins with: what is seldom run, or the later parts of a
     * coroutine.
     */
    public boolean isContinuation() {
        return Stream.of(".cold", ".resume", ".destroy", ".cleanup", ".actor").anyMatch(suffix::contains);
    }

    /** Whether this is all but the start of a function, which GCC has split off and the start calls. */
    public boolean isRest() {
        return suffix.contains(".part");
    }

    /**
     * Whether this is a C++ thunk or guard, which leads to the function that it is named after, or a stub that mold has
     * named.
     */
    public boolean isStub() {
        return base.startsWith("_ZT") || base.startsWith("_ZG") || base.endsWith("$plt") || base.endsWith("$pltgot");
    }

    /** For a thunk of a virtual function, that function. */
    public Optional<SourceName> thunkTarget() {
        SourceName thunk = base.startsWith("_ZTh") || base.startsWith("_ZTv") ? source() : new SourceName("", "");
        int end = thunk.plain().indexOf(THUNK) + THUNK.length();
        return end < THUNK.length()
                ? Optional.empty()
                : Optional.of(new SourceName(
                        thunk.plain().substring(end), thunk.full().substring(end)));
    }
}
