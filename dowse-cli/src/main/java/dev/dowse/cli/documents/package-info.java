/** Writes the man pages and completion scripts, from the same descriptions as --help. */
@NullMarked
package dev.dowse.cli.documents;

import org.jspecify.annotations.NullMarked;
