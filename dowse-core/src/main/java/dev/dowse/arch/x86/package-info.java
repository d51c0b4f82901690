/**
 * x86-64: its instructions, registers and calling conventions. Other packages reach it only through {@code
 * Architecture}.
 */
@NullMarked
package dev.dowse.arch.x86;

import org.jspecify.annotations.NullMarked;
