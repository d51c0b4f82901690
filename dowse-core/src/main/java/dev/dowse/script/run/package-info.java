/**
 * Does what a running script asks of the tracer, and lays out its output as bpftrace does. It uses {@code capture}, {@code decode}
 * and {@code sys}.
 */
@NullMarked
package dev.dowse.script.run;

import org.jspecify.annotations.NullMarked;
