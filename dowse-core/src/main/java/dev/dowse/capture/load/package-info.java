/** Loads one copy of the BPF programs for some sources, and owns all that keeps it attached. */
@NullMarked
package dev.dowse.capture.load;

import org.jspecify.annotations.NullMarked;
