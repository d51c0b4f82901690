/** The commands that only look: list and doctor. */
@NullMarked
package dev.dowse.cli.inspect;

import org.jspecify.annotations.NullMarked;
