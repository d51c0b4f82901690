package dev.dowse.binary.dwarf;

import static java.util.Objects.requireNonNull;

import dev.dowse.arch.MachineCode;
import dev.dowse.binary.elf.Symbols;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.linux.sys.Die;
import dev.dowse.linux.sys.DwarfLocation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The variables and types that are in reach at one spot. */
public final class Variables {
    private final DebugInfo info;
    private final MachineCode code;
    private final Spot spot;
    private final Locator locator;
    private final @Nullable Instance instance;
    private @Nullable SequencedMap<String, Die> parameters;
    private @Nullable Boundary boundary;

    /** {@code bias} is what the loader has added to the file's addresses. */
    public Variables(DebugInfo info, MachineCode code, Spot spot, Term bias) {
        this.info = info;
        this.code = code;
        this.spot = spot;
        this.locator = new Locator(info.file(), spot, bias);
        this.instance = spot.instance()
                .filter(found -> found.unit().language() != Unit.Language.ASSEMBLY)
                .orElse(null);
    }

    /** Whether the function's parameters and result are described. A unit with only line tables has no types. */
    public boolean describesFunction() {
        return instance != null
                && (instance.die().has(Dw.AT_TYPE)
                        || !declaredParameters().isEmpty()
                        || instance.unit().hasTypes());
    }

    /**
     * The parameters in the order declared; a Go function's results follow. Each entry is the instance's own, if it has
     * one.
     */
    private SequencedMap<String, Die> declaredParameters() {
        if (parameters == null) {
            parameters = new LinkedHashMap<>();
            if (instance == null) {
                return parameters;
            }
            Map<Die, Die> own = new HashMap<>();
            Subprogram.parametersOf(instance.die()).forEach(die -> own.putIfAbsent(Dw.origin(die), die));
            List<Die> declared = new ArrayList<>(instance.function().parameters());
            // Go leaves the unnamed ones out of a function's abstract entry.
            Subprogram.parametersOf(instance.die()).stream()
                    .filter(die -> !declared.contains(Dw.origin(die)))
                    .forEach(declared::add);
            for (Die die : declared) {
                String name = die.text(Dw.AT_NAME);
                // A constructor's hidden parameters are not in all its variants.
                boolean isPassed = own.containsKey(die) || name.equals("this") || !die.flag(Dw.AT_ARTIFICIAL);
                // Go describes the results of a function that defers twice.
                if (isPassed
                        && !(die.flag(Dw.AT_VARIABLE_PARAMETER) && parameters.containsKey(name) && !name.equals("_"))) {
                    boolean isTaken = name.isEmpty() || name.equals("_") || parameters.containsKey(name);
                    parameters.put(isTaken ? name + "_" + parameters.size() : name, own.getOrDefault(die, die));
                }
            }
        }
        return parameters;
    }

    public List<String> parameterNames() {
        return declaredParameters().entrySet().stream()
                .filter(entry -> !entry.getValue().flag(Dw.AT_VARIABLE_PARAMETER))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Parameters, then locals; an inner one takes the place of an outer one of its name. */
    private SequencedMap<String, Die> inReach() {
        SequencedMap<String, Die> found = new LinkedHashMap<>(declaredParameters());
        if (instance != null) {
            addLocals(instance.die(), true, found, 0);
        }
        return found;
    }

    private void addLocals(Die scope, boolean isOpen, Map<String, Die> found, int depth) {
        List<Die> children = scope.children();
        // An instance leaves out the variables that are static or gone.
        Die origin = Dw.origin(scope);
        for (Die die : origin.equals(scope)
                ? children
                : Stream.concat(origin.children().stream(), children.stream()).toList()) {
            String name = die.tag() == Dw.TAG_VARIABLE ? die.text(Dw.AT_NAME) : "";
            boolean isLater = spot.line() > 0 && Dw.number(die, Dw.AT_DECL_LINE) > spot.line();
            if (name.isEmpty()
                    || isLater
                    || die.has(Dw.AT_DECLARATION)
                    || (die.flag(Dw.AT_ARTIFICIAL) && name.startsWith("__"))) {
                continue;
            }
            if (isOpen) {
                found.put(name, die);
            } else if (spot.choose(die.locations(Dw.AT_LOCATION))
                    .filter(at -> !at.isEverywhere())
                    .isPresent()) {
                // A statement's mark can lie outside the instructions of its block.
                found.putIfAbsent(name, die);
            }
        }
        for (Die block : children) {
            if (block.tag() == Dw.TAG_BLOCK && depth < Dw.MAX_DEPTH) {
                List<Die.Range> ranges = block.ranges();
                boolean holdsSpot =
                        ranges.isEmpty() || ranges.stream().anyMatch(range -> range.contains(spot.address()));
                addLocals(block, isOpen && holdsSpot, found, depth + 1);
            }
        }
    }

    /** The parameters and locals that can be named at this spot. */
    public List<String> localNames() {
        return inReach().keySet().stream()
                .map(name -> name.startsWith("&") ? name.substring(1) : name)
                .filter(name -> !name.startsWith("~") && !name.startsWith("."))
                .toList();
    }

    public Optional<Operand> local(String name) {
        Map<String, Die> found = spot.line() == 0
                        && spot.view() != Spot.LAST_VIEW
                        && declaredParameters().containsKey(name)
                ? declaredParameters()
                : inReach();
        // Go names a variable that it has moved to the heap by its address.
        return Optional.ofNullable(found.get(name))
                .map(this::operand)
                .or(() -> Optional.ofNullable(found.get("&" + name))
                        .map(die -> operand(die).pointee()))
                .or(() -> Optional.ofNullable(found.get("this"))
                        .flatMap(die -> operand(die).pointee().member(name)));
    }

    private Operand operand(Die variable) {
        Type type = info.types().typeOf(variable);
        if (instance == null) {
            return new Operand(type, locator.storage(variable));
        }
        if (spot.isEntry() && !instance.isInlined() && variable.tag() == Dw.TAG_PARAMETER) {
            return new Operand(type, boundary(instance).parameter(variable));
        }
        Storage storage = locator.storage(variable);
        Instance function = instance.outermost();
        // A location that is given for the whole function holds only once its frame has been set up.
        boolean isEarly = Boundary.isInFrame(storage)
                && (spot.isEntry()
                        || (spot.address() > function.entry()
                                && spot.address() < function.prologueEnd()
                                && variable.locations(Dw.AT_LOCATION).stream().anyMatch(DwarfLocation::isEverywhere)));
        return new Operand(type, isEarly ? Storage.missing("not set yet") : storage);
    }

    private Boundary boundary(Instance function) {
        if (boundary == null) {
            List<Die> declared = List.copyOf(declaredParameters().values());
            boundary = function.unit().language() == Unit.Language.GO
                    ? new GoBoundary(info.types(), function, locator, declared)
                    : new NativeBoundary(info, code, function, locator, declared);
        }
        return boundary;
    }

    /** The function's result. Call this only if {@link #describesFunction} holds. */
    public Operand result() {
        Instance function = requireNonNull(instance);
        return function.isInlined()
                ? new Operand(info.types().typeOf(function.die()), Storage.missing("the function is inlined here"))
                : boundary(function).result();
    }

    private Stream<Declarations.Declared> declared(String name) {
        return info.declared(name, spot.instance().map(Instance::unit).orElse(null));
    }

    /** A variable or an enumerator. Without debug information, a symbol of up to eight bytes is an untyped number. */
    public Optional<Operand> global(String name) {
        String function = instance == null ? "" : instance.function().name().plain();
        String scope = function.substring(0, Math.max(function.lastIndexOf(':'), function.lastIndexOf('.')) + 1);
        return (scope.isEmpty() ? Optional.<Operand>empty() : declaredGlobal(scope + name))
                .or(() -> declaredGlobal(name))
                .or(() -> info.file().variable(name).map(this::untyped));
    }

    private Optional<Operand> declaredGlobal(String name) {
        return declared(name)
                .filter(found -> found.tag() == Dw.TAG_VARIABLE || found.tag() == Dw.TAG_ENUMERATOR)
                .findFirst()
                .map(found -> new Operand(
                        found.tag() == Dw.TAG_ENUMERATOR
                                ? info.types().of(found.owner())
                                : info.types().typeOf(found.die()),
                        locator.storage(found.die())));
    }

    private Operand untyped(Symbols.Variable symbol) {
        boolean isNumber = Long.bitCount(symbol.size()) == 1 && symbol.size() <= Long.BYTES;
        Type number = new Type.Whole("untyped number", isNumber ? symbol.size() : 1, false, Type.Whole.Use.UNTYPED);
        return new Operand(
                symbol.size() == Long.BYTES
                        ? CTypes.UNTYPED
                        : isNumber ? number : new Type.Array("bytes", number, symbol.size()),
                Storage.at(locator.address(symbol.address())));
    }

    public Optional<Type> type(String spelling) {
        String[] words = spelling.split(" ", -1);
        IntPredicate isWanted = tag -> words.length == 1
                ? tag != Dw.TAG_VARIABLE && tag != Dw.TAG_ENUMERATOR
                : words[0].equals("enum") ? tag == Dw.TAG_ENUMERATION : Dw.isAggregate(tag);
        return declared(words[words.length - 1])
                .filter(found -> isWanted.test(found.tag()))
                .findFirst()
                .map(found -> info.types().of(found.die()));
    }
}
