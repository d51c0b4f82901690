/** CPython's layouts, and the names and lines of its code objects. */
@NullMarked
package dev.dowse.decode.runtime.python;

import org.jspecify.annotations.NullMarked;
