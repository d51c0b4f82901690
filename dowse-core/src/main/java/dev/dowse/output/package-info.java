/** What several formats share; each format is a package below. It may use {@code stream} and {@code event}. */
@NullMarked
package dev.dowse.output;

import org.jspecify.annotations.NullMarked;
