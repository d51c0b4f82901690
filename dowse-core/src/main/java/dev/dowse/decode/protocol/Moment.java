package dev.dowse.decode.protocol;

import dev.dowse.event.Origin;

/**
 * When some bytes were read or written, and by whom.
 *
 * @param origin has the time of the first byte
 * @param isOutside whether the thread was in none of the calls that the trace stays inside
 */
public record Moment(Origin origin, long endNanos, boolean isOutside) {}
