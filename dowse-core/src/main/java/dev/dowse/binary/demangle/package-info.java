/** Turns the symbols of C++, Rust and Go back into the names that their source has. */
@NullMarked
package dev.dowse.binary.demangle;

import org.jspecify.annotations.NullMarked;
