package dev.dowse.decode.runtime.v8;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.RuntimeCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A function as TurboFan has compiled it. Its table of positions says which inlined call each instruction is within. */
final class TurbofanCode implements RuntimeCode {
    /** An inlined call is the position of that call, the index of its function, and padding. */
    private static final int CALL_BYTES = 16;

    private final V8Version version;
    private final InlinedFunctions functions;
    private final PackedTable positions;
    private final PackedTable inlinedCalls;
    private final PackedTable safepoints;

    TurbofanCode(CodeDescription description, V8Version version) {
        this.version = version;
        this.functions = new InlinedFunctions(description.allLinked());
        this.positions = new PackedTable(description, Abi.V8_PART_POSITIONS);
        this.inlinedCalls = new PackedTable(description, Abi.V8_PART_INLINING);
        this.safepoints = new PackedTable(description, Abi.V8_PART_SAFEPOINTS);
    }

    @Override
    public List<Call> at(int position) {
        CodeOffset place = CodeOffset.of(position);
        int instruction = safepoints
                .search(table -> Safepoint.find(table, version, false, place.offset()))
                .filter(call -> place.isReturn() || call.offset() != place.offset())
                .map(call -> call.offset() - 1)
                .orElse(place.instruction());
        return positions
                .search(table -> SourcePosition.find(table, instruction))
                .flatMap(innermost -> inlinedCalls.search(table -> callsAt(innermost, table)))
                .orElseGet(() -> functions.withoutPosition(positions.isMissing() || inlinedCalls.isMissing()));
    }

    private Optional<List<Call>> callsAt(SourcePosition innermost, byte[] table) {
        List<Call> calls = new ArrayList<>();
        SourcePosition position = innermost;
        while (position.inlining() >= 0) {
            if (calls.size() == Abi.V8_MAX_FUNCTIONS) {
                return Optional.empty();
            }
            PackedNumbers call = new PackedNumbers(table, position.inlining() * CALL_BYTES);
            SourcePosition caller = SourcePosition.of(call.nextOfSize(Long.BYTES));
            calls.addAll(
                    JsFunction.inSource(functions.inlined((int) call.nextOfSize(Integer.BYTES)), position.offset()));
            position = caller;
        }
        calls.addAll(JsFunction.inSource(functions.compiled(), position.offset()));
        return Optional.of(InlinedFunctions.nested(calls));
    }
}
