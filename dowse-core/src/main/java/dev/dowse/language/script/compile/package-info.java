/** Gives a script its types, and lowers it to the BPF evaluator's steps. */
@NullMarked
package dev.dowse.language.script.compile;

import org.jspecify.annotations.NullMarked;
