/** JSON Lines, as docs/output.md describes them. It uses {@code stream}, {@code event} and Jackson. */
@NullMarked
package dev.dowse.output.json;

import org.jspecify.annotations.NullMarked;
