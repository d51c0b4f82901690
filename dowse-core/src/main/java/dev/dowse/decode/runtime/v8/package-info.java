/** V8's layouts, and the names and lines of its functions. */
@NullMarked
package dev.dowse.decode.runtime.v8;

import org.jspecify.annotations.NullMarked;
