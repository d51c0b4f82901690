package dev.dowse.dwarf;

import dev.dowse.code.Callers;
import dev.dowse.code.Disassembly;
import dev.dowse.code.GoConvention;
import dev.dowse.code.Prologue;
import dev.dowse.code.SystemV;
import dev.dowse.expr.Operand;
import dev.dowse.expr.Operator;
import dev.dowse.expr.Registers;
import dev.dowse.expr.Storage;
import dev.dowse.expr.Term;
import dev.dowse.expr.Type;
import dev.dowse.sys.Die;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where the parameters of a function with code of its own are on its first instruction, and where its result is on its
 * last. DWARF never says the second, and for unoptimised code describes only the copies that the prologue will make.
 */
final class Arrival {
    private static final Storage NOT_YET = Storage.missing("not yet in its place on entry");
    private static final Storage CHANGED = Storage.missing("optimised out");
    private static final Set<Operator> WIDTH_OPERATORS =
            Set.of(Operator.AND, Operator.SHIFT_LEFT, Operator.SHIFT_RIGHT, Operator.SHIFT_RIGHT_SIGNED);
    private static final Pattern OLD_GO = Pattern.compile("\\bgo1\\.(1\\d|2[01])\\b");
    private static final int NORMAL_CALL = 1;

    private final Disassembly code;
    private final Types types;
    private final Instance function;
    private final Locator locator;

    private final List<Die> inputs;
    private final List<Die> outputs;
    private final boolean isClone;
    private @Nullable Prologue prologue;
    private @Nullable List<Storage> convention;

    Arrival(DebugInfo info, Disassembly code, Instance function, Locator locator, List<Die> parameters) {
        this.code = code;
        this.types = info.types();
        this.function = function;
        this.locator = locator;

        this.inputs = parameters.stream().filter(die -> !isOutput(die)).toList();
        this.outputs = parameters.stream().filter(this::isOutput).toList();
        this.isClone = !isGo()
                && info.file().functions().startingAt(function.entry()).stream()
                        .anyMatch(symbol -> symbol.name().contains(".isra")
                                || symbol.name().contains(".constprop")
                                || symbol.name().contains(".part"));
    }

    private boolean isGo() {
        return function.unit().language() == Unit.Language.GO;
    }

    private boolean isOutput(Die parameter) {
        return isGo() && parameter.flag(Dw.AT_VARIABLE_PARAMETER);
    }

    Storage parameter(Die parameter) {
        int index = inputs.indexOf(parameter);
        if (index < 0) {
            return NOT_YET;
        }
        Storage described = locator.storage(parameter);
        if (isGo()) {
            return goConvention()
                    .filter(convention -> listsBlankParameters() || index <= lastConfirmed(convention))
                    .map(convention -> convention.parameters().get(index))
                    .orElse(isInFrame(described) ? NOT_YET : described);
        }
        Optional<Storage> usual = convention().map(places -> places.get(index));
        if (isInFrame(described)) {
            Storage copied = fromPrologue(described);
            // LLVM can count from a frame that is only set up later, and on some paths.
            boolean doubtsFrame = function.isOptimisedByLlvm()
                    && usual.filter(Storage.InMemory.class::isInstance).isPresent();
            return usual.map(place -> doubtsFrame ? place : either(copied, place))
                    .orElse(copied);
        }
        if (described.read(0, 1) instanceof Term.Missing) {
            // LLVM's callers pass nothing for a parameter that is never used, and then it has no location anywhere.
            return usual.filter(place -> function.unit().isFromGcc() || parameter.has(Dw.AT_LOCATION))
                    .orElse(described);
        }
        return function.isOptimisedByLlvm() ? unchanged(index, described, usual) : described;
    }

    private static Storage either(Storage first, Storage second) {
        return new Storage() {
            @Override
            public Term read(long offset, int size) {
                return first.read(offset, size) instanceof Term.Missing
                        ? second.read(offset, size)
                        : first.read(offset, size);
            }

            @Override
            public Term address() {
                return first.address() instanceof Term.Missing ? second.address() : first.address();
            }
        };
    }

    /** At the entry, LLVM can already describe a parameter by what the first statements make of it. */
    private Storage unchanged(int index, Storage described, Optional<Storage> usual) {
        List<List<Integer>> mentioned =
                inputs.stream().map(die -> registersIn(locator.storage(die))).toList();
        if (usual.isPresent()) {
            List<Integer> needed = registersIn(usual.get());
            return needed.isEmpty() || mentioned.stream().flatMap(List::stream).anyMatch(needed::contains)
                    ? usual.get()
                    : CHANGED;
        }
        // Whatever it drops or splits, it passes the rest in order.
        List<Integer> own = mentioned.get(index);
        boolean isInOrder = IntStream.range(0, inputs.size())
                .filter(other -> other != index)
                .allMatch(other -> mentioned.get(other).stream()
                        .allMatch(theirs ->
                                own.stream().allMatch(ours -> other < index ? theirs < ours : theirs > ours)));
        boolean isComputed = terms(described)
                .anyMatch(term -> term instanceof Term.Constant || term.contains(Arrival::changesValue));
        return isInOrder && (!isComputed || described instanceof Storage.InMemory) ? described : CHANGED;
    }

    /** Other than by making it narrower or wider. */
    private static boolean changesValue(Term term) {
        return term instanceof Term.Calculation calculation && !WIDTH_OPERATORS.contains(calculation.operator());
    }

    private static Stream<Term> terms(Storage storage) {
        return switch (storage) {
            case Storage.InPieces(List<Storage.Piece> pieces) ->
                pieces.stream().flatMap(piece -> terms(piece.storage()));
            case Storage.InTerm(Term value) -> Stream.of(value);
            default -> Stream.of(storage.read(0, 1));
        };
    }

    /** By their places among the argument registers. */
    private static List<Integer> registersIn(Storage storage) {
        return IntStream.range(0, SystemV.ARGUMENT_REGISTERS.size())
                .filter(i -> terms(storage)
                        .anyMatch(term -> term.contains(Registers.numbered(SystemV.ARGUMENT_REGISTERS.get(i))::equals)))
                .boxed()
                .toList();
    }

    /** Empty if the function may follow another. GCC does not say that it has used Microsoft's, but its locations show it. */
    private Optional<List<Storage>> convention() {
        if (convention == null) {
            convention = followsConvention()
                    ? SystemV.parameters(inputs.stream().map(types::typeOf).toList(), types.typeOf(function.die()))
                    : List.of();
            for (int i = 0; i < convention.size() && function.unit().isFromGcc(); i++) {
                Storage described = locator.storage(inputs.get(i));
                Term found = (isInFrame(described) ? fromPrologue(described) : described).read(0, 1);
                Term usual = convention.get(i).read(0, 1);
                if (!(found instanceof Term.Missing)
                        && !(usual instanceof Term.Missing)
                        && !found.contains(Term.Load.class::isInstance)
                        && !usual.contains(Term.Load.class::isInstance)
                        && !found.equals(usual)) {
                    convention = List.of();
                }
            }
        }
        return Optional.of(convention).filter(places -> followsConvention() && places.size() == inputs.size());
    }

    static boolean isInFrame(Storage storage) {
        return storage instanceof Storage.InPieces(List<Storage.Piece> pieces)
                ? pieces.stream().anyMatch(piece -> isInFrame(piece.storage()))
                : storage.read(0, 1).contains(Arrival::isFrameRegister);
    }

    private static boolean isFrameRegister(Term term) {
        return term.equals(Registers.SP) || term.equals(Registers.numbered(Registers.RBP));
    }

    /** A compiler that sees all calls of a function may pass its arguments in another way. GCC then renames it. */
    private boolean followsConvention() {
        Unit unit = function.unit();
        return unit.language() != Unit.Language.RUST
                && !isClone
                && function.die().number(Dw.AT_CALLING_CONVENTION).orElse(NORMAL_CALL) == NORMAL_CALL
                && (function.function().isExternal() || unit.isFromGcc() || !function.isOptimisedByLlvm());
    }

    private Storage fromPrologue(Storage described) {
        return switch (described) {
            case Storage.InPieces(List<Storage.Piece> pieces) ->
                new Storage.InPieces(pieces.stream()
                        .map(piece -> new Storage.Piece(piece.offset(), piece.size(), fromPrologue(piece.storage())))
                        .toList());
            // The frame may hold only the parameter's address.
            case Storage.InMemory(Term.Load(Term slot, int size))
            when size == Long.BYTES -> Storage.at(fromPrologue(Storage.at(slot)).read(0, size));
            case Storage.InMemory(Term address)
            when isInFrame(described) ->
                slot(address).map(offset -> prologue().sourceOf(offset)).orElse(NOT_YET);
            default -> isInFrame(described) ? NOT_YET : described;
        };
    }

    /** From the stack pointer on entry. GCC counts from there itself, and LLVM from where the prologue leaves it. */
    private Optional<Long> slot(Term address) {
        if (address instanceof Term.Calculation(Operator operator, Term base, Term.Constant(long offset))) {
            return slot(base).filter(at -> operator == Operator.ADD).map(at -> at + offset);
        }
        if (!(address instanceof Term.Input(int register))) {
            return Optional.empty();
        }
        return register == Registers.RSP && function.unit().isFromGcc()
                ? Optional.of(0L)
                : prologue().offsetIn(register);
    }

    private Prologue prologue() {
        if (prologue == null) {
            prologue = new Prologue(code, function.entry(), function.prologueEnd());
        }
        return prologue;
    }

    /** Older versions of Go leave out those called "_", which moves the rest. */
    private boolean listsBlankParameters() {
        return !OLD_GO.matcher(function.unit().root().text(Dw.AT_PRODUCER)).find();
    }

    /** The last parameter that DWARF puts where the convention does. */
    private int lastConfirmed(GoConvention places) {
        return IntStream.range(0, inputs.size())
                .filter(i -> locator.storage(inputs.get(i))
                        .read(0, 1)
                        .equals(places.parameters().get(i).read(0, 1)))
                .max()
                .orElse(-1);
    }

    /** Empty if what DWARF does say shows that it has not listed every parameter, as with generic functions. */
    private Optional<GoConvention> goConvention() {
        GoConvention convention = new GoConvention(
                inputs.stream().map(types::typeOf).toList(),
                outputs.stream().map(types::typeOf).toList());
        for (int i = 0; i < inputs.size(); i++) {
            Term described = locator.storage(inputs.get(i)).read(0, 1);
            if (!(described instanceof Term.Missing)
                    && !described.contains(Arrival::isFrameRegister)
                    && !described.equals(convention.parameters().get(i).read(0, 1))) {
                return Optional.empty();
            }
        }
        return function.function().simpleName().contains("[") ? Optional.empty() : Optional.of(convention);
    }

    Operand result(Callers callers, DebugInfo info) {
        if (isGo()) {
            return goResult();
        }
        Type type = types.typeOf(function.die());
        boolean mayBeDropped = isClone || (!function.function().isExternal() && function.isOptimisedByLlvm());
        if (type instanceof Type.Nothing || type instanceof Type.Real) {
            return new Operand(type, SystemV.result(type));
        }
        // Rust has no fixed convention, but returns a number, or a pointer with its length, as C would.
        boolean isPair = function.unit().language() == Unit.Language.RUST
                && type instanceof Type.Struct
                && type.name().startsWith("&");
        LongPredicate hasResult = call -> info.functionAt(call)
                .filter(caller -> caller.die().has(Dw.AT_TYPE))
                .isPresent();
        if (mayBeDropped && !callers.keepsResult(function.entry(), isPair ? Registers.RDX : Registers.RAX, hasResult)) {
            return new Operand(type, Storage.missing("optimised out, since no caller uses it"));
        }
        boolean isKnown = type.isScalar() || isPair || convention().isPresent();
        return new Operand(
                type,
                isKnown ? SystemV.result(type) : Storage.missing("the compiler chose where a value of its type goes"));
    }

    private Operand goResult() {
        List<Type> results = outputs.stream().map(types::typeOf).toList();
        // Results start again at the first register, so only their place on the stack depends on the parameters.
        List<Storage> places = goConvention()
                .map(GoConvention::results)
                .orElseGet(() -> new GoConvention(List.of(), results)
                        .results().stream()
                                .map(place -> place instanceof Storage.InMemory
                                        ? Storage.missing("its place is not known")
                                        : place)
                                .toList());
        if (results.size() <= 1) {
            return results.isEmpty()
                    ? Operand.of(new Type.Nothing(), Term.of(0))
                    : new Operand(results.getFirst(), places.getFirst());
        }
        List<Type.Member> members = new ArrayList<>();
        List<Storage.Piece> pieces = new ArrayList<>();
        long size = 0;
        for (int i = 0; i < results.size(); i++) {
            String name = outputs.get(i).text(Dw.AT_NAME);
            members.add(new Type.Member(name.startsWith("~") ? "r" + i : name, results.get(i), size * Byte.SIZE, 0));
            pieces.add(new Storage.Piece(size, results.get(i).size(), places.get(i)));
            size += results.get(i).size();
        }
        return new Operand(
                new Type.Struct("the results", size, members, Type.Struct.Passing.USUAL), new Storage.InPieces(pieces));
    }
}
