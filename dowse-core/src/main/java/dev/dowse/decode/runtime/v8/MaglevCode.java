package dev.dowse.decode.runtime.v8;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.RuntimeCode;
import java.util.List;
import java.util.Optional;

/**
 * A function as Maglev has compiled it. That makes no table of positions, so the frames at a call are those that the
 * interpreter would get if the code were deoptimised there. Between calls, only the compiled function is known.
 */
final class MaglevCode implements RuntimeCode {
    /** The words of the deoptimisation data before its entries, those of an entry, and which of those is wanted. */
    private static final int HEADER_WORDS = 12;

    private static final int ENTRY_WORDS = 3;
    private static final int TRANSLATION_WORD = 1;

    private final V8Version version;
    private final InlinedFunctions functions;
    private final PackedTable safepoints;
    private final PackedTable deoptimisations;
    private final PackedTable translations;

    MaglevCode(CodeDescription description, V8Version version) {
        this.version = version;
        this.functions = new InlinedFunctions(description.allLinked());
        this.safepoints = new PackedTable(description, Abi.V8_PART_SAFEPOINTS);
        this.deoptimisations = new PackedTable(description, Abi.V8_PART_DEOPTIMISATIONS);
        this.translations = new PackedTable(description, Abi.V8_PART_TRANSLATIONS);
    }

    @Override
    public List<Call> at(int position) {
        // Node is built without Maglev before 24, but for early releases of 22, whose translations are written
        // otherwise.
        if (version != V8Version.NODE_24) {
            return functions.withoutPosition(true);
        }
        return safepoints
                .search(table -> Safepoint.find(
                        table, version, true, CodeOffset.of(position).offset()))
                .flatMap(call -> deoptimisations.search(table -> Optional.of(translationOf(call, table))))
                .flatMap(start -> translations.search(table -> Optional.of(FrameTranslation.framesAt(table, start))))
                .map(frames -> frames.reversed().stream()
                        .flatMap(frame -> functionOf(frame).at(frame.bytecode()).stream())
                        .toList())
                .filter(calls -> !calls.isEmpty())
                .map(InlinedFunctions::nested)
                .orElseGet(() -> functions.withoutPosition(
                        safepoints.isMissing() || deoptimisations.isMissing() || translations.isMissing()));
    }

    private static int translationOf(Safepoint call, byte[] table) {
        int word = HEADER_WORDS + call.deoptimisation() * ENTRY_WORDS + TRANSLATION_WORD;
        return (int) (new PackedNumbers(table, word * Long.BYTES).nextOfSize(Long.BYTES) >> Integer.SIZE);
    }

    /** The code's literals start with its inlined functions, so any other is the compiled one, unless some were left out. */
    private RuntimeCode functionOf(FrameTranslation.Frame frame) {
        int count = functions.all().size();
        return frame.literal() >= count - 1 && count < Abi.V8_MAX_FUNCTIONS
                ? functions.compiled()
                : functions.inlined(frame.literal());
    }
}
