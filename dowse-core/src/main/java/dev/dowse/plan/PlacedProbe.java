package dev.dowse.plan;

import dev.dowse.plan.place.Place;
import java.util.Set;

/**
 * A probe with its instruction, before it has a site.
 *
 * @param jumpsBack the jumps to that instruction that are not a new arrival at the place
 */
record PlacedProbe(Probe probe, Place place, long address, Set<Long> jumpsBack) {}
