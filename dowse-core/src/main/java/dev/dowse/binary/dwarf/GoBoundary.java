package dev.dowse.binary.dwarf;

import dev.dowse.arch.Architecture;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.linux.sys.Die;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The parameters and results of a function in Go, whose convention is fixed, and whose DWARF lists the results among
 * the parameters.
 */
final class GoBoundary implements Boundary {
    private static final Pattern OLD_GO = Pattern.compile("\\bgo1\\.(1\\d|2[01])\\b");

    private final Types types;
    private final Instance function;
    private final Locator locator;
    private final List<Die> inputs;
    private final List<Die> outputs;

    GoBoundary(Types types, Instance function, Locator locator, List<Die> parameters) {
        this.types = types;
        this.function = function;
        this.locator = locator;
        this.inputs = parameters.stream()
                .filter(die -> !die.flag(Dw.AT_VARIABLE_PARAMETER))
                .toList();
        this.outputs = parameters.stream()
                .filter(die -> die.flag(Dw.AT_VARIABLE_PARAMETER))
                .toList();
    }

    @Override
    public Storage parameter(Die parameter) {
        int index = inputs.indexOf(parameter);
        Storage described = locator.storage(parameter);
        return convention()
                .filter(places -> index >= 0 && (listsBlankParameters() || index <= lastConfirmed(places)))
                .map(places -> places.parameters().get(index))
                .orElse(index < 0 || Boundary.isInFrame(described) ? NOT_YET : described);
    }

    /** Older versions of Go leave out parameters called "_", which moves the rest. */
    private boolean listsBlankParameters() {
        return !OLD_GO.matcher(producer()).find();
    }

    private String producer() {
        return function.unit().root().text(Dw.AT_PRODUCER);
    }

    /** The last parameter that DWARF puts where the convention does. */
    private int lastConfirmed(Architecture.CallLayout places) {
        return IntStream.range(0, inputs.size())
                .filter(i -> locator.storage(inputs.get(i))
                        .read(0, 1)
                        .equals(places.parameters().get(i).read(0, 1)))
                .max()
                .orElse(-1);
    }

    /**
     * The places by Go's convention; empty if DWARF shows that it has not listed every parameter, as with generic
     * functions.
     */
    private Optional<Architecture.CallLayout> convention() {
        Architecture.CallLayout convention = Architecture.HOST.goCall(
                inputs.stream().map(types::typeOf).toList(),
                outputs.stream().map(types::typeOf).toList());
        for (int i = 0; i < inputs.size(); i++) {
            Term described = locator.storage(inputs.get(i)).read(0, 1);
            if (!(described instanceof Term.Missing)
                    && !described.contains(Boundary::isFrameRegister)
                    && !described.equals(convention.parameters().get(i).read(0, 1))) {
                return Optional.empty();
            }
        }
        return function.function().simpleName().contains("[") ? Optional.empty() : Optional.of(convention);
    }

    @Override
    public Operand result() {
        if (!outputs.isEmpty() && !producer().contains("regabi")) {
            return Operand.missing("results can be read only since Go 1.17");
        }
        List<Type> results = outputs.stream().map(types::typeOf).toList();
        // Results start again at the first register, so only their place on the stack depends on the parameters.
        List<Storage> places = convention()
                .map(Architecture.CallLayout::results)
                .orElseGet(() -> Architecture.HOST.goCall(List.of(), results).results().stream()
                        .map(place ->
                                place instanceof Storage.InMemory ? Storage.missing("its place is not known") : place)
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
