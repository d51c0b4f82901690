/**
 * From a function's name, a line, an address or a marker to the places in one file that it means, and to what can be
 * named there. It may use binary, code, dwarf, expr, request and sys.
 */
@NullMarked
package dev.dowse.place;

import org.jspecify.annotations.NullMarked;
