/**
 * From a function's name, a line, an address or a marker to the places in one file that it means, and to what an
 * expression can name there.
 */
@NullMarked
package dev.dowse.plan.place;

import org.jspecify.annotations.NullMarked;
