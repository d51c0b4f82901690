/** A timeline for the Perfetto UI. */
@NullMarked
package dev.dowse.output.perfetto;

import org.jspecify.annotations.NullMarked;
