/** Reads the chunks that follow a record from the kernel. It uses {@code abi} and {@code stream}. */
@NullMarked
package dev.dowse.wire;

import org.jspecify.annotations.NullMarked;
