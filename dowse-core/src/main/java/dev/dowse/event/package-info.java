/** What a trace yields, as immutable values. */
@NullMarked
package dev.dowse.event;

import org.jspecify.annotations.NullMarked;
