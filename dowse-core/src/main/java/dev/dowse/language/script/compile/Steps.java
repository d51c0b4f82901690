package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.model.ScriptMap;
import java.util.List;

/** The terms that only scripts have. */
final class Steps {
    static final Term NOTHING = new Term.Sequence(List.of());
    static final Term CURSOR = fetch(Abi.SCRIPT_CURSOR);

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

    /** The word at a place that is some bytes further on. */
    static Term fetchAt(int place, Term offset) {
        return new Term.Operation(Abi.STEP_FETCH_AT, 0, place, 0, List.of(offset));
    }

    static Term increase(int place, long amount) {
        return keep(place, fetch(place).plus(amount));
    }

    /** Copies up to {@code limit} bytes of a text to a place, after clearing {@code room} bytes there. */
    static Term keepText(int place, int flags, Characters.InMemory text, int limit, int room) {
        int form = text.form() == Characters.Form.TERMINATED ? 0 : Abi.STEP_COUNTED;
        long operand = field(limit, Abi.TextOperand.LIMIT) | field(room, Abi.TextOperand.ROOM);
        return new Term.Operation(Abi.STEP_KEEP_TEXT, flags | form, place, operand, text.parts());
    }

    static Term copy(int place, Term address, int size, int room) {
        return keepText(place, 0, new Characters.InMemory(address, Term.of(size), Characters.Form.BUFFER), size, room);
    }

    static Term addressOf(int place) {
        return new Term.Input(Abi.INPUT_MEMORY).plus(place);
    }

    /** A step on the entry whose key is at a place. Some copy between its value and the place {@code value}. */
    static Term onMap(int code, int flags, ScriptMap map, int table, int key, int value, Term... operands) {
        long operand = field(map.index(), Abi.MapOperand.MAP)
                | field(value, Abi.MapOperand.VALUE_PLACE)
                | field(map.valueSize(), Abi.MapOperand.VALUE_SIZE)
                | field(table, Abi.MapOperand.TABLE);
        return new Term.Operation(code, flags, key, operand, List.of(operands));
    }

    /** A step on every entry of a map. */
    static Term visit(int code, ScriptMap map, int table, int keySize, int action, Term... operands) {
        long operand = field(map.index(), Abi.VisitOperand.MAP)
                | field(keySize, Abi.VisitOperand.KEY_SIZE)
                | field(map.valueSize(), Abi.VisitOperand.VALUE_SIZE)
                | field(action, Abi.VisitOperand.ACTION);
        return new Term.Operation(code, 0, table, operand, List.of(operands));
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

    /** Sends the record up to the cursor. */
    static Term sendAppended(int action) {
        return new Term.Operation(Abi.STEP_SEND, Abi.STEP_APPENDS, 0, action, List.of());
    }
}
