package dev.dowse.export;

import dev.dowse.request.Request;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * What the export needs to know of a live trace.
 *
 * @param clock gives the present time of the events' clock
 * @param afterEvents has the thread that takes the events run something, after all that has happened so far
 */
public record ExportedTrace(
        Request request, TargetService target, LongSupplier clock, Consumer<Runnable> afterEvents) {}
