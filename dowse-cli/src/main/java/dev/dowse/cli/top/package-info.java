/** The live view of {@code dowse top} in a terminal. */
@NullMarked
package dev.dowse.cli.top;

import org.jspecify.annotations.NullMarked;
