/** The source for probes in user code: their breakpoints, and what keeps those from harming the target. */
@NullMarked
package dev.dowse.capture.sources.uprobes;

import org.jspecify.annotations.NullMarked;
