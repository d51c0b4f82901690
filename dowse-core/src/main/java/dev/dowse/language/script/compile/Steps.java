package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.model.ScriptMap;
import java.util.List;

/** The terms that only scripts have. */
final class Steps {
    static final Term NOTHING = new Term.Sequence(List.of());

    private Steps() {}

    static Term inTurn(Term... terms) {
        return inTurn(List.of(terms));
    }

    static Term inTurn(List<Term> terms) {
        List<Term> some = terms.stream().filter(term -> !term.equals(NOTHING)).toList();
        return some.size() == 1 ? some.getFirst() : new Term.Sequence(some);
    }

    static Term step(int code, long operand, Term... operands) {
        return new Term.Operation(code, 0, 0, operand, List.of(operands));
    }

    static Term fetch(int place) {
        return new Term.Operation(Abi.STEP_FETCH, 0, place, 0, List.of());
    }

    static Term keep(int place, Term number) {
        return number instanceof Term.Constant(long value)
                ? new Term.Operation(Abi.STEP_KEEP, Abi.STEP_IMMEDIATE, place, value, List.of())
                : new Term.Operation(Abi.STEP_KEEP, 0, place, 0, List.of(number));
    }

    static Term keepText(int place, Characters.InMemory text, int limit, int room) {
        int flags = text.form() == Characters.Form.TERMINATED ? 0 : Abi.STEP_COUNTED;
        long operand = field(limit, Abi.TextOperand.LIMIT) | field(room, Abi.TextOperand.ROOM);
        return new Term.Operation(Abi.STEP_KEEP_TEXT, flags, place, operand, text.parts());
    }

    static Term addressOf(int place) {
        return new Term.Input(Abi.INPUT_MEMORY).plus(place);
    }

    /** A step on the entry whose key is at a place. */
    static Term onMap(int code, int flags, ScriptMap map, int key, Term... operands) {
        return new Term.Operation(code, flags, key, field(map.index(), Abi.MapOperand.MAP), List.of(operands));
    }

    /** A step that copies between a place and the value of the entry whose key is at {@code key}. */
    static Term transfer(int code, int flags, ScriptMap map, int key, int value) {
        long operand = field(map.index(), Abi.MapOperand.MAP)
                | field(value, Abi.MapOperand.VALUE_PLACE)
                | field(map.valueSize(), Abi.MapOperand.VALUE_SIZE);
        return new Term.Operation(code, flags, key, operand, List.of());
    }

    /** A step on every entry of a map. */
    static Term visit(int code, ScriptMap map, int action) {
        return step(
                code,
                field(map.index(), Abi.VisitOperand.MAP)
                        | field(map.keySize(), Abi.VisitOperand.KEY_SIZE)
                        | field(map.valueSize(), Abi.VisitOperand.VALUE_SIZE)
                        | field(action, Abi.VisitOperand.ACTION));
    }

    private static long field(long value, int offset) {
        return value << (offset * Byte.SIZE);
    }

    static Term generation(ScriptMap map, int advance) {
        return step(Abi.STEP_GENERATION, map.index(), Term.of(advance));
    }

    static Term send(int action, int size) {
        return new Term.Operation(Abi.STEP_SEND, 0, size, action, List.of());
    }
}
