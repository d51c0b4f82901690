/** A timeline for the Perfetto UI. It may use {@code output}, {@code stream} and {@code event}. */
@NullMarked
package dev.dowse.output.perfetto;

import org.jspecify.annotations.NullMarked;
