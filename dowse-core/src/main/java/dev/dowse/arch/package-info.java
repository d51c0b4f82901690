/** What dowse needs to know of a processor, as the interface {@link dev.dowse.arch.Architecture}. */
@NullMarked
package dev.dowse.arch;

import org.jspecify.annotations.NullMarked;
