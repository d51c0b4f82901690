/**
 * From a copy of a stack to named frames: what each process maps, unwinding, and symbols. It may use abi, binary, code,
 * dwarf, event, expr, process, stream, sys and wire.
 */
@NullMarked
package dev.dowse.stack;

import org.jspecify.annotations.NullMarked;
