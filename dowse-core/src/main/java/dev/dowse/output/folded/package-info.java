/** Folded stacks, as flame graph tools read them. It may use stream and event. */
@NullMarked
package dev.dowse.output.folded;

import org.jspecify.annotations.NullMarked;
