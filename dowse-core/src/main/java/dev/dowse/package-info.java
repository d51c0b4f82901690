/**
 * The entry points. The manual's page on the library has a tour.
 *
 * <ul>
 *   <li>{@link dev.dowse.Tracer} runs a {@link dev.dowse.request.Request}, on a process or a {@link dev.dowse.Command},
 *       and hands out {@linkplain dev.dowse.event.Event events}, or writes them to an {@link dev.dowse.Output}.
 *   <li>{@link dev.dowse.Recorder} and {@link dev.dowse.FlightRecorder} keep them, and {@link dev.dowse.Recording} reads
 *       them back.
 *   <li>{@link dev.dowse.Catalog} says what can be probed, and {@link dev.dowse.Host} what will work on this machine.
 * </ul>
 *
 * <p>The library never prints, exits or handles a signal. It logs to the {@link System.Logger} {@code dev.dowse}.
 */
@NullMarked
package dev.dowse;

import org.jspecify.annotations.NullMarked;
