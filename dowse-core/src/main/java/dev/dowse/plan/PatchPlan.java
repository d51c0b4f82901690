package dev.dowse.plan;

import dev.dowse.linux.proc.Task;
import dev.dowse.request.Request;
import java.util.List;

/**
 * The part of a plan that the source of patched probes needs.
 *
 * @param awaitsExec whether the one process is a command that has yet to run
 * @param grouping how the summary's cells are divided
 */
public record PatchPlan(
        Probes probes,
        List<Task> processes,
        boolean awaitsExec,
        long minDuration,
        boolean sendsEvents,
        boolean summarises,
        Request.Grouping grouping,
        boolean nests) {}
