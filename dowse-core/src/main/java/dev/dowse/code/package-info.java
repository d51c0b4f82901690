/**
 * What machine code does: where a function ends, where a breakpoint can go, and where arguments are. This package is
 * the part of planning that is written for x86-64. It may use binary, expr and sys.
 */
@NullMarked
package dev.dowse.code;

import org.jspecify.annotations.NullMarked;
