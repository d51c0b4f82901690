/**
 * The expression language. Text is parsed to {@link dev.dowse.expr.Syntax}, given types and lowered to {@link
 * dev.dowse.expr.Term}s, and assembled into the steps that the kernel side evaluates. It may use abi and stream.
 */
@NullMarked
package dev.dowse.expr;

import org.jspecify.annotations.NullMarked;
