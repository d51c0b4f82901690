package dev.dowse.event;

import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;

/**
 * Stacks with weights.
 *
 * @param measure what the weights are of, such as {@code time waited}
 */
public record FlameGraph(String measure, Unit unit, List<Tower> towers) {
    public FlameGraph {
        towers = List.copyOf(towers);
    }

    public enum Unit {
        COUNT,
        NANOSECONDS,
        BYTES;

        /** The name in lower case, as outputs write it. */
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * One stack, and what is piled up with it.
     *
     * @param base the name below the stack, such as that of a thread
     * @param top the names above the stack, from the bottom
     * @param before the weight that this one is compared with, in a differential graph
     */
    public record Tower(String base, Stack stack, List<String> top, long weight, OptionalLong before) {
        public Tower {
            top = List.copyOf(top);
        }

        Tower(String base, Stack stack, List<String> top, long weight) {
            this(base, stack, top, weight, OptionalLong.empty());
        }
    }
}
