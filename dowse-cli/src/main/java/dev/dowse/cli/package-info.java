/** The entry point of the command, which picks a family of commands below this package. */
@NullMarked
package dev.dowse.cli;

import org.jspecify.annotations.NullMarked;
