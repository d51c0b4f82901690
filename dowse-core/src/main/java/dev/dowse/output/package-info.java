/** What several formats share. Each format is a package below this one. */
@NullMarked
package dev.dowse.output;

import org.jspecify.annotations.NullMarked;
