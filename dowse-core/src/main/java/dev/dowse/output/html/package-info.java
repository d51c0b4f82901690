/** One page for a browser; its script is in {@code src/main/page}. It may use {@code output}, {@code summary} and what they use. */
@NullMarked
package dev.dowse.output.html;

import org.jspecify.annotations.NullMarked;
