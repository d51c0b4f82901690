/**
 * The expression language. Text is parsed to {@code Syntax}, typed and lowered to {@code Term}s, and assembled into the
 * steps that the BPF evaluator runs.
 */
@NullMarked
package dev.dowse.language.expr;

import org.jspecify.annotations.NullMarked;
