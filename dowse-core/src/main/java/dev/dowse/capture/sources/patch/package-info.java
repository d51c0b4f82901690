/** Probes that do not trap: jumps in a process's code to an agent, and the reading of what that agent reports. */
@NullMarked
package dev.dowse.capture.sources.patch;

import org.jspecify.annotations.NullMarked;
