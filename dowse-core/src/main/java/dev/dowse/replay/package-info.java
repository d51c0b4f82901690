/** Feeds the stages from a recording, as {@code decode} does from a capture. */
@NullMarked
package dev.dowse.replay;

import org.jspecify.annotations.NullMarked;
