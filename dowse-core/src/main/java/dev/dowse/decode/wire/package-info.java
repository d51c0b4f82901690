/** Reads the chunks of memory and the descriptions of files that follow a record. */
@NullMarked
package dev.dowse.decode.wire;

import org.jspecify.annotations.NullMarked;
