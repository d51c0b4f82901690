package dev.dowse.plan.kernel;

import dev.dowse.language.expr.Meaning;
import dev.dowse.language.expr.Names;
import dev.dowse.language.expr.Operand;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;

/** A tracepoint or a function of the kernel, and what expressions can name there. */
public sealed interface KernelPlace extends Names permits Tracepoint, KernelFunction {
    /** A tracepoint's subsystem, or {@link KernelFunction#OBJECT}. */
    String object();

    String name();

    /** The values to show if none are asked for. */
    SequencedMap<String, Meaning> usual();

    /** The function's prototype or the tracepoint's fields, as text; empty if the types are not known. */
    Optional<String> signature();

    @Override
    default List<String> parameterNames() {
        return List.copyOf(usual().keySet());
    }

    @Override
    default Optional<Operand> global(String name) {
        return Optional.empty();
    }

    @Override
    default boolean isTimed() {
        return false;
    }
}
