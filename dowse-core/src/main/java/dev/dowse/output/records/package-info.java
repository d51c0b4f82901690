/** Immutable events, for the API's callbacks and for users' own outputs. */
@NullMarked
package dev.dowse.output.records;

import org.jspecify.annotations.NullMarked;
