package dev.dowse.plan;

import dev.dowse.linux.proc.Task;
import java.util.List;
import java.util.Optional;

/**
 * The part of a plan that the source of probes in user code needs.
 *
 * @param processes the processes that the target names
 * @param command the id of the launched command, if it is the target
 * @param hasInside whether events are kept only during certain calls
 * @param timesCalls whether calls are reported with their durations, of which the probes' own cost is a part
 */
public record UprobePlan(
        Probes probes, List<Task> processes, Optional<Integer> command, boolean hasInside, boolean timesCalls) {}
