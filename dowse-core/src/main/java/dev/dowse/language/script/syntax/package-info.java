/** A script in bpftrace's language, as it was typed. */
@NullMarked
package dev.dowse.language.script.syntax;

import org.jspecify.annotations.NullMarked;
