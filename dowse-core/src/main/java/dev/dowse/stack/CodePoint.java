package dev.dowse.stack;

import dev.dowse.event.Frame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of one address in a process. It is compared by identity, which is why it is not a record.
 */
final class CodePoint {
    /** Innermost first; there are several where functions are inlined. */
    final List<Frame> frames;

    /** How to reach its caller; null if the stack ends here. */
    final @Nullable Step step;

    /** Why the stack is cut here, if it is. */
    final @Nullable String cut;

    /** False if no call can have returned to it. */
    final boolean isPlausible;

    CodePoint(List<Frame> frames, @Nullable Step step, @Nullable String cut, boolean isPlausible) {
        this.frames = frames;
        this.step = step;
        this.cut = cut;
        this.isPlausible = isPlausible;
    }
}
