/** Runs tracers as commands on the same work, and compares what they add to it. Of dowse, it uses only the
 * bindings, to load the floor's programs. */
@NullMarked
package dev.dowse.bench;

import org.jspecify.annotations.NullMarked;
