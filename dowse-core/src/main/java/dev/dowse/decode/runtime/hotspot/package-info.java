/** HotSpot's layouts, and the names and lines of its methods. */
@NullMarked
package dev.dowse.decode.runtime.hotspot;

import org.jspecify.annotations.NullMarked;
