/**
 * Adds up counts and times into summaries, whether the kernel has counted them or they come from events. It uses
 * {@code stream}, {@code event} and {@code request}.
 */
@NullMarked
package dev.dowse.summary;

import org.jspecify.annotations.NullMarked;
