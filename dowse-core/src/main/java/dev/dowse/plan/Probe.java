package dev.dowse.plan;

import dev.dowse.binary.dwarf.SourceFrame;
import dev.dowse.event.SourceLine;
import dev.dowse.event.stream.Label;
import dev.dowse.language.expr.Evaluation;
import dev.dowse.request.EventSpec;
import java.util.List;
import java.util.Optional;

/**
 * What to report at one place.
 *
 * @param index its place in the plan's list, by which records name it
 * @param object the file's path, as the target knows it
 * @param source the innermost frames of its stacks; empty if none are taken, or they are those of its instruction
 * @param isOnce whether it ignores hits that come from a marked jump back to its site, as in a loop
 */
public record Probe(
        int index,
        EventSpec.Probe.Kind kind,
        Label object,
        Label name,
        Optional<SourceLine> line,
        List<SourceFrame> source,
        Evaluation evaluation,
        boolean isInlined,
        boolean isOnce) {
    public Probe named(Label other) {
        return new Probe(index, kind, object, other, line, source, evaluation, isInlined, isOnce);
    }

    /** Whether the probe waits for a return. */
    public boolean opensCall() {
        return kind.returns() && !isInlined;
    }
}
