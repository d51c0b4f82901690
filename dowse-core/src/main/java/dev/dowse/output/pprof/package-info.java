/** Profiles for {@code go tool pprof}. It may use {@code output}, {@code stream} and {@code event}. */
@NullMarked
package dev.dowse.output.pprof;

import org.jspecify.annotations.NullMarked;
