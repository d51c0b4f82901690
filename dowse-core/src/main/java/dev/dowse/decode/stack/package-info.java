/** Turns a copy of a stack into named frames: what each process maps, unwinding, and symbols. */
@NullMarked
package dev.dowse.decode.stack;

import org.jspecify.annotations.NullMarked;
