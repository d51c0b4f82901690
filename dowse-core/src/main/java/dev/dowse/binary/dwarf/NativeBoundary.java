package dev.dowse.binary.dwarf;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Architecture;
import dev.dowse.arch.MachineCode;
import dev.dowse.arch.Prologue;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.linux.sys.Die;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The parameters and result of a function in C, C++ or Rust, where the calling convention, the prologue and DWARF each
 * tell a part.
 */
final class NativeBoundary implements Boundary {
    private static final Storage CHANGED = Storage.missing("optimised out");
    private static final Set<Operator> WIDTH_OPERATORS =
            Set.of(Operator.AND, Operator.SHIFT_LEFT, Operator.SHIFT_RIGHT, Operator.SHIFT_RIGHT_SIGNED);
    private static final int NORMAL_CALL = 1;
    private static final List<Integer> ARGUMENT_REGISTERS = Architecture.HOST.argumentRegisters(false);

    private final MachineCode code;
    private final DebugInfo info;
    private final Types types;
    private final Instance function;
    private final Locator locator;

    private final List<Die> inputs;

    private @Nullable Prologue prologue;
    private @Nullable List<Storage> convention;

    NativeBoundary(DebugInfo info, MachineCode code, Instance function, Locator locator, List<Die> parameters) {
        this.code = code;
        this.types = info.types();
        this.function = function;
        this.locator = locator;
        this.info = info;
        this.inputs = parameters;
    }

    @Override
    public Storage parameter(Die parameter) {
        int index = inputs.indexOf(parameter);
        if (index < 0) {
            return NOT_YET;
        }
        Storage described = locator.storage(parameter);
        Optional<Storage> usual = convention().map(places -> places.get(index));
        if (Boundary.isInFrame(described)) {
            Storage copied = fromPrologue(described);
            // LLVM can count from a frame that is only set up later, and on some paths.
            boolean doubtsFrame = function.isOptimisedByLlvm()
                    && usual.filter(Storage.InMemory.class::isInstance).isPresent();
            Storage found = usual.map(place -> doubtsFrame ? place : either(copied, place))
                    .orElse(copied);
            return function.isOptimisedByLlvm() && !isPassed(found, types.typeOf(parameter)) ? CHANGED : found;
        }
        // A structure in two registers has a location even if only one of them is set.
        boolean mayLackPart = function.isOptimisedByLlvm()
                && types.typeOf(parameter).size() > Long.BYTES
                && usual.filter(Storage.InPieces.class::isInstance).isPresent();
        if (described.read(0, 1) instanceof Term.Missing && !mayLackPart) {
            // LLVM's callers pass nothing for a parameter that is never used, and then it has no location anywhere.
            return usual.filter(place -> function.unit().isFromGcc() || parameter.has(Dw.AT_LOCATION))
                    .or(() -> byAddressInRust(parameter))
                    .orElse(described);
        }
        return function.isOptimisedByLlvm() ? unchanged(index, described, usual) : described;
    }

    /**
     * LLVM's callers leave a structure on the stack unset if the function never looks at it. Rust passes a large one by
     * address, and where that address is on the stack, LLVM describes it as the structure itself.
     */
    private boolean isPassed(Storage storage, Type type) {
        return !(storage.address() instanceof Term.Calculation(Operator _, Term base, Term.Constant(long offset)))
                || !base.equals(SP)
                || ((function.unit().language() != Unit.Language.RUST || type.size() <= Long.BYTES)
                        && code.usesStack(function.entry(), offset, type.size()));
    }

    /**
     * In unoptimised Rust, a parameter that is passed by address is described only from some way into the prologue. Its
     * address never changes.
     */
    private Optional<Storage> byAddressInRust(Die parameter) {
        return parameter.locations(Dw.AT_LOCATION).stream()
                .filter(_ -> function.unit().language() == Unit.Language.RUST
                        && !types.typeOf(parameter).isScalar())
                .findFirst()
                .flatMap(first -> {
                    Prologue before = code.prologue(function.entry(), first.start());
                    Term address =
                            switch (LocationMachine.storage(first.operations(), locator)
                                    .address()) {
                                case Term.Input(int register)
                                when register != Architecture.HOST.stackPointer() && register < Abi.INPUT_IP ->
                                    before.sourceOfRegister(register);
                                case Term.Load(Term place, int size) ->
                                    slot(place, before)
                                            .map(before::sourceOf)
                                            .orElse(NOT_YET)
                                            .read(0, size);
                                default -> NOT_YET.read(0, 1);
                            };
                    return Optional.of(Storage.at(address)).filter(_ -> before.isWhole());
                });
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
            // Callers set only the registers that the function uses, and only those are described.
            Predicate<Storage> isSet =
                    place -> mentioned.stream().flatMap(List::stream).toList().containsAll(registersIn(place));
            return usual.get() instanceof Storage.InPieces(List<Storage.Piece> pieces)
                    ? new Storage.InPieces(pieces.stream()
                            .filter(piece -> isSet.test(piece.storage()))
                            .toList())
                    : usual.filter(isSet).orElse(CHANGED);
        }
        // Whatever LLVM drops or splits, it passes the rest in order.
        List<Integer> own = mentioned.get(index);
        boolean isInOrder = IntStream.range(0, inputs.size())
                .filter(other -> other != index)
                .allMatch(other -> mentioned.get(other).stream()
                        .allMatch(theirs ->
                                own.stream().allMatch(ours -> other < index ? theirs < ours : theirs > ours)));
        boolean isComputed = terms(described)
                .anyMatch(term -> term instanceof Term.Constant || term.contains(NativeBoundary::changesValue));
        return isInOrder && (!isComputed || described instanceof Storage.InMemory) ? described : CHANGED;
    }

    /** Whether a term changes a value, other than by making it narrower or wider. */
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

    /** The argument registers that a storage uses, by their places in the calling convention's order. */
    private static List<Integer> registersIn(Storage storage) {
        return IntStream.range(0, ARGUMENT_REGISTERS.size())
                .filter(i -> terms(storage)
                        .anyMatch(term -> term.contains(Architecture.HOST.register(ARGUMENT_REGISTERS.get(i))::equals)))
                .boxed()
                .toList();
    }

    /**
     * The places by the usual calling convention; empty if the function may follow another. GCC does not say that it
     * has used Microsoft's, but its locations show it.
     */
    private Optional<List<Storage>> convention() {
        if (convention == null) {
            convention = followsConvention()
                    ? Architecture.HOST.parameters(
                            inputs.stream().map(types::typeOf).toList(), types.typeOf(function.die()))
                    : List.of();
            for (int i = 0; i < convention.size() && function.unit().isFromGcc(); i++) {
                Storage described = locator.storage(inputs.get(i));
                Term found = (Boundary.isInFrame(described) ? fromPrologue(described) : described).read(0, 1);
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

    /** A compiler that sees all calls of a function may pass its arguments in another way. GCC then renames it. */
    private boolean followsConvention() {
        Unit unit = function.unit();
        return unit.language() != Unit.Language.RUST
                && !function.isClone()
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
            when Boundary.isInFrame(described) ->
                slot(address, prologue())
                        .map(offset -> prologue().sourceOf(offset))
                        .orElse(NOT_YET);
            default -> Boundary.isInFrame(described) ? NOT_YET : described;
        };
    }

    /**
     * An address's offset from the stack pointer on entry. GCC counts from there itself, and LLVM from where the
     * prologue leaves it.
     */
    private Optional<Long> slot(Term address, Prologue before) {
        if (address instanceof Term.Calculation(Operator operator, Term base, Term.Constant(long offset))) {
            return slot(base, before).filter(at -> operator == Operator.ADD).map(at -> at + offset);
        }
        if (!(address instanceof Term.Input(int register))) {
            return Optional.empty();
        }
        return register == Architecture.HOST.stackPointer() && function.unit().isFromGcc()
                ? Optional.of(0L)
                : before.offsetIn(register);
    }

    private Prologue prologue() {
        if (prologue == null) {
            prologue = code.prologue(function.entry(), function.prologueEnd());
        }
        return prologue;
    }

    @Override
    public Operand result() {
        return new Operand(
                types.typeOf(function.die()),
                NativeResult.of(info, function, code, convention().isPresent()));
    }
}
