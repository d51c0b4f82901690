/** The commands that take events and show or store them: trace, profile, record and report. */
@NullMarked
package dev.dowse.cli.trace;

import org.jspecify.annotations.NullMarked;
