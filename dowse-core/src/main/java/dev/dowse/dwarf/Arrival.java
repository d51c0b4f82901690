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
import dev.dowse.sys.DwarfLines;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where the parameters of a function with code of its own are on its first instruction, and where its result is on its
 * last. DWARF never says the second, and for unoptimised code describes only the copies that the prologue will make.
 */
final class Arrival {
    private static final Storage NOT_YET = Storage.missing("not yet in its place on entry");
    private static final int NORMAL_CALL = 1;

    private final Disassembly code;
    private final Types types;
    private final Instance function;
    private final Locator locator;
    private final Spot spot;
    private final List<Die> inputs;
    private final List<Die> outputs;
    private final boolean isClone;
    private @Nullable Prologue prologue;

    Arrival(DebugInfo info, Disassembly code, Instance function, Spot spot, Locator locator, List<Die> parameters) {
        this.code = code;
        this.types = info.types();
        this.function = function;
        this.locator = locator;
        this.spot = spot;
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
        Storage described = locator.storage(parameter);
        if (index < 0) {
            return NOT_YET;
        }
        if (isGo()) {
            return goConvention()
                    .map(convention -> convention.parameters().get(index))
                    .orElse(isInFrame(described) ? NOT_YET : described);
        }
        // LLVM's callers pass nothing for a parameter that is never used, and then it has no location anywhere.
        boolean isUndescribed = described.read(0, 1) instanceof Term.Missing
                && (function.unit().isFromGcc() || parameter.has(Dw.AT_LOCATION));
        if (!isInFrame(described) && !isUndescribed) {
            return described;
        }
        Optional<Storage> byConvention = followsConvention()
                ? Optional.of(
                        SystemV.parameters(inputs.stream().map(types::typeOf).toList(), types.typeOf(function.die()))
                                .get(index))
                : Optional.empty();
        Storage copied = fromPrologue(described);
        return new Storage() {
            @Override
            public Term read(long offset, int size) {
                Term found = copied.read(offset, size);
                boolean prefersConvention = byConvention.isPresent()
                        && (found instanceof Term.Missing
                                || !(byConvention.get().address() instanceof Term.Missing));
                return prefersConvention ? byConvention.get().read(offset, size) : found;
            }

            @Override
            public Term address() {
                Term found = byConvention.orElse(copied).address();
                return found instanceof Term.Missing ? copied.address() : found;
            }
        };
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
                slot(address)
                        .map(offset -> offset >= Long.BYTES
                                ? Storage.at(Registers.SP.plus(offset))
                                : prologue().sourceOf(offset))
                        .orElse(NOT_YET);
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
            long entry = spot.address();
            List<DwarfLines.Row> rows = function
                    .unit()
                    .rowsByAddress()
                    .subMap(
                            entry,
                            true,
                            Math.max(entry, function.ranges().getFirst().end()),
                            false)
                    .values()
                    .stream()
                    .flatMap(List::stream)
                    .toList();
            long end = rows.stream()
                    .filter(DwarfLines.Row::endsPrologue)
                    .findFirst()
                    .or(() -> rows.stream()
                            .filter(row -> row.isStatement() && row.address() > entry)
                            .findFirst())
                    .map(DwarfLines.Row::address)
                    .orElse(entry);
            prologue = new Prologue(code, entry, end);
        }
        return prologue;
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
        if (mayBeDropped
                && !callers.keepsResult(
                        function.entry(),
                        call -> info.functionAt(call)
                                .filter(caller -> caller.die().has(Dw.AT_TYPE))
                                .isPresent())) {
            return new Operand(type, Storage.missing("optimised out, since no caller uses it"));
        }
        // Rust has no fixed convention, but returns a number, or a pointer with its length, as C would.
        boolean isKnown = type.isScalar()
                || (function.unit().language() == Unit.Language.RUST
                        ? type.name().startsWith("&")
                        : !mayBeDropped);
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
        return new Operand(new Type.Struct("the results", size, members, false), new Storage.InPieces(pieces));
    }
}
