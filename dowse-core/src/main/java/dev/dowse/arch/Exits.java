package dev.dowse.arch;

import java.util.Map;
import java.util.Set;

/**
 * Where a call of a function can end, found by following its tail calls.
 *
 * @param returns return instructions
 * @param departures jumps to code whose returns are not known
 * @param tailCalls the jumps that were followed, with their targets
 * @param undecoded instructions that the decoder does not know, behind which there may be more exits
 */
public record Exits(Set<Long> returns, Set<Long> departures, Map<Long, Long> tailCalls, Set<Long> undecoded) {}
