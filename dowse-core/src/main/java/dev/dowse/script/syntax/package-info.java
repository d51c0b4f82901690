/**
 * A script in bpftrace's language, as it was typed. It uses {@code expr} for expressions, and {@code request}.
 */
@NullMarked
package dev.dowse.script.syntax;

import org.jspecify.annotations.NullMarked;
