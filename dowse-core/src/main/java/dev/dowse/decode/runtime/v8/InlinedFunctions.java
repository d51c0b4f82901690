package dev.dowse.decode.runtime.v8;

import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.decode.runtime.RuntimeCode.Call;
import dev.dowse.event.Frame;
import java.util.ArrayList;
import java.util.List;

/** The functions in some optimised code: the one that was compiled, and then those that are inlined into it. */
record InlinedFunctions(List<RuntimeCode> all) {
    RuntimeCode compiled() {
        return inlined(-1);
    }

    /** A function by its index among those that are inlined; -1 stands for the one that was compiled. */
    RuntimeCode inlined(int index) {
        return index >= -1 && index < all.size() - 1 ? all.get(index + 1) : RuntimeCode.UNNAMED;
    }

    /** The frame of the compiled function alone, after a gap if what says which others are there {@code isLost}. */
    List<Call> withoutPosition(boolean isLost) {
        List<Call> calls = new ArrayList<>(JsFunction.inSource(compiled(), -1));
        if (isLost && all.size() > 1) {
            calls.addFirst(new Call(Frame.gap("inlined functions could not be read"), false));
        }
        return List.copyOf(calls);
    }

    /** Marks all but the last of some calls as inlined. */
    static List<Call> nested(List<Call> calls) {
        List<Call> marked = new ArrayList<>(calls);
        marked.subList(0, calls.size() - 1).replaceAll(Call::inlined);
        return List.copyOf(marked);
    }
}
