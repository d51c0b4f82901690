package dev.dowse.plan;

import dev.dowse.request.EventSpec;
import dev.dowse.stream.Label;
import java.util.List;

/**
 * One place in one file, and what to report there.
 *
 * @param index its place in the plan's list, by which records name it
 * @param object the file's path, as the target knows it
 */
public record Probe(
        int index, EventSpec.Probe.Kind kind, Label object, Label name, long offset, List<Register> arguments) {
    /** The {@code number}th integer argument, shown under a name. */
    public record Register(Label name, int number) {}
}
