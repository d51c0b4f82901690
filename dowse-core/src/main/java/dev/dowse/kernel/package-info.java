/** The kernel's tracepoints, functions and types, and what can be named at each. It may use abi, code, expr and sys. */
@NullMarked
package dev.dowse.kernel;

import org.jspecify.annotations.NullMarked;
