/** Compares what two recordings add up to. */
@NullMarked
package dev.dowse.stage.diff;

import org.jspecify.annotations.NullMarked;
