/** Puts this JVM's slow syscalls and waits into its flight recordings. It uses only the exported API. */
@NullMarked
package dev.dowse.jfr;

import org.jspecify.annotations.NullMarked;
