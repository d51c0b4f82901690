/** The entry points: {@link dev.dowse.Tracer} runs a request, and {@link dev.dowse.Host} says what will work. */
@NullMarked
package dev.dowse;

import org.jspecify.annotations.NullMarked;
