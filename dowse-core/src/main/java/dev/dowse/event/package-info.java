/** What a trace yields, as immutable values. It uses no other package of dowse. */
@NullMarked
package dev.dowse.event;

import org.jspecify.annotations.NullMarked;
