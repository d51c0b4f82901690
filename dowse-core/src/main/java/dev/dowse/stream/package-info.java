/**
 * How events pass from their source to an output without being allocated. It uses only {@code event}, so an output
 * cannot tell where its events come from.
 */
@NullMarked
package dev.dowse.stream;

import org.jspecify.annotations.NullMarked;
