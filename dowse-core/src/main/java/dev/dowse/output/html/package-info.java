/** One page for a browser. Its script is in {@code src/main/page}. */
@NullMarked
package dev.dowse.output.html;

import org.jspecify.annotations.NullMarked;
