package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.event.Frame;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A cursor over the frames that the BPF programs have walked for a runtime. It makes their code points, and gaps. */
final class WalkedFrames {
    private static final int MOST_GAPS = 256;

    private final CodeTable table;
    private final StackCopy copy;
    private final Map<String, CodePoint> gaps = new HashMap<>();
    private String language = "";
    private int next;

    WalkedFrames(CodeTable table, StackCopy copy) {
        this.table = table;
        this.copy = copy;
    }

    /** Goes to the innermost frame of the present stack, whose runtime may not be known. */
    void begin(@Nullable RuntimeBuild build) {
        language = build == null ? "runtime's" : build.language();
        next = 0;
    }

    boolean hasNext() {
        return next < copy.walkedFrames();
    }

    void skip() {
        next++;
    }

    void skipAll() {
        next = copy.walkedFrames();
    }

    int kind() {
        return copy.kindOf(next);
    }

    long code() {
        return copy.codeOf(next);
    }

    long place() {
        return copy.placeOf(next);
    }

    int detail() {
        return copy.detailOf(next);
    }

    /** The place of the next frame of a kind; negative if none is left. */
    long placeOfNext(int kind) {
        for (int at = next; at < copy.walkedFrames(); at++) {
            if (copy.kindOf(at) == kind) {
                return copy.placeOf(at) & Long.MAX_VALUE;
            }
        }
        return -1;
    }

    /** Adds the frame at the cursor to a stack, if it is one of the program's or a gap. */
    void addTo(Unwinder unwinder) {
        if (kind() == Abi.FRAME_RUNTIME) {
            unwinder.add(table.at(code(), detail()), 0);
        } else if (kind() == Abi.FRAME_GAP) {
            unwinder.add(gap(reason()), 0);
        }
    }

    /** Why the walk has a gap at the cursor, or was given up there. */
    String reason() {
        return switch (detail()) {
            case Abi.GAP_BETWEEN_FRAMES -> "the thread was between two " + language + " frames";
            case Abi.GAP_TOO_DEEP -> "the stack is deeper than can be walked";
            case Abi.GAP_IN_HEAP -> "the virtual thread's outer frames are in the heap";
            default -> "a " + language + " frame could not be read";
        };
    }

    /** Why frames are missing where the walk has none. {@code isRead} says that it went by the right layout. */
    String whyMissing(boolean isRead) {
        return "the " + language + " frames "
                + (isRead ? "could not be found" : "came before their runtime had been read");
    }

    CodePoint gap(String reason) {
        if (gaps.size() >= MOST_GAPS) {
            gaps.clear();
        }
        return gaps.computeIfAbsent(
                reason, _ -> CodePoint.ofRuntime(List.of(new RuntimeCode.Call(Frame.gap(reason), false))));
    }
}
