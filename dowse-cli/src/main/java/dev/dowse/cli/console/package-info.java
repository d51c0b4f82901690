/** The command's terminal and process: messages, progress, outputs, signals and the exit status. */
@NullMarked
package dev.dowse.cli.console;

import org.jspecify.annotations.NullMarked;
