/**
 * Gives a script its types, and lowers it to the evaluator's steps. It uses {@code plan}, and what names things at a place.
 */
@NullMarked
package dev.dowse.script.compile;

import org.jspecify.annotations.NullMarked;
