/** The stage that finds the memory and the descriptors that have not been given back. */
@NullMarked
package dev.dowse.stage.leaks;

import org.jspecify.annotations.NullMarked;
