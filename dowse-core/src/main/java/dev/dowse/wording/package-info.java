/** The settings that messages name, which the library calls by its methods and the command by its options. */
@NullMarked
package dev.dowse.wording;

import org.jspecify.annotations.NullMarked;
