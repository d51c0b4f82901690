/** Puts this JVM's slow syscalls and waits into its flight recordings. */
@NullMarked
package dev.dowse.jfr;

import org.jspecify.annotations.NullMarked;
