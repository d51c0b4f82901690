/** Adds up waits and samples into a profile. It may use {@code event} and {@code stream}. */
@NullMarked
package dev.dowse.profile;

import org.jspecify.annotations.NullMarked;
