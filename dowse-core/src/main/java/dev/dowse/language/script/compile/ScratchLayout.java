package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.script.model.ValueKind;
import java.util.function.Supplier;

/** The memory of one hit. A record is built at its start; variables and other values get room after that. */
final class ScratchLayout {
    static final int RECORD = 0;

    private final SymbolTable findings;
    private int next = Abi.SCRIPT_VARIABLES;
    private int furthest;

    ScratchLayout(SymbolTable findings) {
        this.findings = findings;
    }

    int reserve(int at, int size) {
        if (size > Abi.SCRIPT_MEMORY - next) {
            throw findings.tooLarge(at, "the variables and strings here are too large together; use fewer");
        }
        next += size;
        furthest = Math.max(furthest, next);
        return next - size;
    }

    int word(int at) {
        return reserve(at, Long.BYTES);
    }

    /** What {@code work} reserves is free again after it. */
    <T> T briefly(Supplier<T> work) {
        int mark = next;
        try {
            return work.get();
        } finally {
            next = mark;
        }
    }

    /** All that {@code work} has used stays reserved, since what is compiled later may run before it. */
    <T> T lastingly(Supplier<T> work) {
        int outer = furthest;
        furthest = next;
        try {
            return work.get();
        } finally {
            next = furthest;
            furthest = Math.max(outer, furthest);
        }
    }

    /** A copy of a value that is computed once and then read from room of its own. */
    CompiledValue settled(int at, CompiledValue value, ValueKind kind) {
        int place = reserve(at, kind.size());
        return ScratchValues.load(kind, place).after(ScratchValues.store(value, kind, place));
    }
}
