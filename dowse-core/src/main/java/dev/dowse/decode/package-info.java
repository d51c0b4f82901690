/** Turns a capture's records into events, on the thread that consumes them, and feeds them to the stages. */
@NullMarked
package dev.dowse.decode;

import org.jspecify.annotations.NullMarked;
