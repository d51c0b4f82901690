/** Folded stacks, as flame graph tools read them. */
@NullMarked
package dev.dowse.output.folded;

import org.jspecify.annotations.NullMarked;
