/** Puts the stages that a request needs in a row, for live traces and recordings alike. */
@NullMarked
package dev.dowse.stage.chain;

import org.jspecify.annotations.NullMarked;
