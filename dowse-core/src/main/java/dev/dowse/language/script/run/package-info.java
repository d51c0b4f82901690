/** Does what a running script asks of the tracer, and lays out its output as bpftrace does. */
@NullMarked
package dev.dowse.language.script.run;

import org.jspecify.annotations.NullMarked;
