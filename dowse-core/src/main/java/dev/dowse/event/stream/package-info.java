/** How events pass through the stages to an output, the frequent ones without being allocated. */
@NullMarked
package dev.dowse.event.stream;

import org.jspecify.annotations.NullMarked;
