/**
 * Does for a recording what the kernel side and {@code decode} do for a capture: it picks out what a request asks for,
 * nests it and adds it up. It uses {@code ctf}, {@code summary} and {@code profile}, and the names of syscalls.
 */
@NullMarked
package dev.dowse.replay;

import org.jspecify.annotations.NullMarked;
