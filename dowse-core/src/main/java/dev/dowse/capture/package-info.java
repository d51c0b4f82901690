/**
 * A plan made live: programs loaded and attached, rings read. There is one {@code Source} for each kind of event.
 * It uses {@code plan} and what plans are made of, {@code event}, {@code abi} and {@code sys}.
 */
@NullMarked
package dev.dowse.capture;

import org.jspecify.annotations.NullMarked;
