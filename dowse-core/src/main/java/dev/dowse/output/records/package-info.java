/** The output behind the API's callbacks. It uses {@code stream} and {@code event}. */
@NullMarked
package dev.dowse.output.records;

import org.jspecify.annotations.NullMarked;
