package dev.dowse.decode.runtime.v8;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.decode.runtime.TargetMemory;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A function of a script. A position is an offset in its bytecode. */
final class JsFunction implements RuntimeCode {
    private static final int KIND_MASK = 31;
    private static final int MEMBERS_INITIALISER = 24;
    private static final int STATIC_INITIALISER = 25;

    private final String name;
    private final @Nullable JsScript script;
    private final PackedTable positions;

    JsFunction(CodeDescription description) {
        this.name = nameOf(description);
        this.script = description.linked(0) instanceof JsScript known ? known : null;
        this.positions = new PackedTable(description, Abi.V8_PART_POSITIONS);
    }

    /** The name that V8's own profiler shows. A function without one is called after what it was assigned to. */
    private static String nameOf(CodeDescription description) {
        return switch (description.links().getInt(Abi.V8Links.DETAIL) & KIND_MASK) {
            case MEMBERS_INITIALISER -> "<instance_members_initializer>";
            case STATIC_INITIALISER -> "<static_initializer>";
            default ->
                description
                        .text(Abi.V8_PART_NAME)
                        .flatMap(own -> description.text(own.isEmpty() ? Abi.V8_PART_INFERRED_NAME : Abi.V8_PART_NAME))
                        .map(found -> found.isEmpty() ? "(anonymous)" : found)
                        .orElseThrow(() -> new TargetMemory.Unreadable("a function's name"));
        };
    }

    /** The frames of some code at a place in its script, or with no line at an offset of -1. */
    static List<Call> inSource(RuntimeCode code, int offset) {
        return code instanceof JsFunction function ? function.callAt(offset) : code.at(Abi.V8_NO_POSITION);
    }

    private List<Call> callAt(int offset) {
        return List.of(
                script == null
                        ? Call.of("node", name, "", 0, false)
                        : Call.of("node", name, script.name(), script.lineAt(offset), false));
    }

    @Override
    public List<Call> at(int position) {
        return callAt(positions
                .search(table -> SourcePosition.find(table, position))
                .map(SourcePosition::offset)
                .orElse(-1));
    }
}
