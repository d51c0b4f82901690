/** Finds tracepoints and kernel functions, and what an expression can name at each. */
@NullMarked
package dev.dowse.plan.kernel;

import org.jspecify.annotations.NullMarked;
