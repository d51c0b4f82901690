package dev.dowse.binary.dwarf;

import dev.dowse.binary.demangle.SourceName;
import dev.dowse.binary.elf.SymbolName;
import dev.dowse.linux.sys.Die;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A function as its source has it, with the copies that one unit or a link-time optimiser made of it. */
public final class Subprogram {
    private final Die die;
    private final Unit unit;
    private final List<Instance> holders = new ArrayList<>(1);
    private @Nullable String simpleName;
    private @Nullable SourceName name;
    private @Nullable String file;

    Subprogram(Die die, Unit unit) {
        this.die = die;
        this.unit = unit;
    }

    Die die() {
        return die;
    }

    /** Notes a function with code of its own that is this one, or has it inlined. */
    void foundIn(Instance holder) {
        if (holders.isEmpty() || holders.getLast() != holder) {
            holders.add(holder);
        }
    }

    /** The copies of this function that have code of their own. */
    public List<Instance> instances() {
        return holders.stream()
                .filter(holder -> holder.function() == this)
                .distinct()
                .toList();
    }

    List<Instance> inlinedCopies() {
        return holders.stream()
                .distinct()
                .flatMap(holder -> holder.copiesOf(this).stream())
                .toList();
    }

    /** The name without qualifiers, which is far cheaper than {@link #name}. */
    public String simpleName() {
        if (simpleName == null) {
            simpleName = die.text(Dw.AT_NAME);
        }
        return simpleName;
    }

    public SourceName name() {
        if (name == null) {
            String linked =
                    die.has(Dw.AT_LINKAGE_NAME) ? die.text(Dw.AT_LINKAGE_NAME) : die.text(Dw.AT_MIPS_LINKAGE_NAME);
            boolean isScoped = unit.language() == Unit.Language.CPP || unit.language() == Unit.Language.RUST;
            if (isScoped && linked.startsWith("_") && !linked.equals(simpleName())) {
                name = SourceName.of(linked);
            } else {
                name = SourceName.of((isScoped ? unit.declarations().qualifierOf(die) : "") + simpleName());
            }
        }
        return name;
    }

    /** Whether this function is a later part of a coroutine, which goes by the coroutine's name. */
    public boolean isContinuation() {
        return SymbolName.of(die.text(Dw.AT_LINKAGE_NAME)).isContinuation();
    }

    /** Whether other units can call this function. */
    public boolean isExternal() {
        return die.flag(Dw.AT_EXTERNAL);
    }

    /** The source file that declares this function; empty if it is not known. */
    public String file() {
        if (file == null) {
            String given = declaration().declaringFile(Dw.AT_DECL_FILE);
            file = given.isEmpty() ? "" : unit.path(given);
        }
        return file;
    }

    public int line() {
        return Dw.number(declaration(), Dw.AT_DECL_LINE);
    }

    /** GCC gives a lambda no place in the source, but gives its variables one. */
    private Die declaration() {
        return die.has(Dw.AT_DECL_LINE)
                ? die
                : die.children().stream()
                        .filter(child -> child.has(Dw.AT_DECL_LINE))
                        .findFirst()
                        .orElse(die);
    }

    int column() {
        return Dw.number(die, Dw.AT_DECL_COLUMN);
    }

    /** The parameters as declared, including Go's results. */
    List<Die> parameters() {
        return parametersOf(die);
    }

    static List<Die> parametersOf(Die function) {
        return function.children().stream()
                .flatMap(child ->
                        child.tag() == Dw.TAG_GNU_PARAMETER_PACK ? child.children().stream() : Stream.of(child))
                .filter(child -> child.tag() == Dw.TAG_PARAMETER)
                .toList();
    }

    /** The function's signature, written as in its language. */
    public String signature(String called) {
        return Spelling.signature(this, called, unit.language());
    }
}
