/** What several formats share; each format is a package below. It may use {@code stream}, {@code event}, {@code request} and {@code summary}. */
@NullMarked
package dev.dowse.output;

import org.jspecify.annotations.NullMarked;
