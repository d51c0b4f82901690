/** JSON Lines, as docs/output.md describes them. */
@NullMarked
package dev.dowse.output.json;

import org.jspecify.annotations.NullMarked;
