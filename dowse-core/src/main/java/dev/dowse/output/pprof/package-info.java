/** Profiles for {@code go tool pprof}. */
@NullMarked
package dev.dowse.output.pprof;

import org.jspecify.annotations.NullMarked;
