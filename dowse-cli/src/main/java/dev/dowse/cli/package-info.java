/** The command line: it builds requests, and picks an output and an exit status. It uses the library's API alone. */
@NullMarked
package dev.dowse.cli;

import org.jspecify.annotations.NullMarked;
