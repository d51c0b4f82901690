package dev.dowse.linux.sys;

/**
 * A breakpoint, by its offset in a file.
 *
 * @param semaphore the offset of a count that the kernel raises while the breakpoint is in place, or 0
 * @param cookie what its program is told
 */
public record Uprobe(long offset, long semaphore, long cookie) {}
