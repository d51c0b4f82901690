package dev.dowse.arch;

import java.util.Set;

/**
 * The way from a function's first instruction, which the kernel would have to step, to a later one that it emulates.
 * Nothing on it can fault or branch.
 *
 * @param changed the inputs that are written on the way
 */
public record Shortcut(long entry, long address, Set<Integer> changed) {}
