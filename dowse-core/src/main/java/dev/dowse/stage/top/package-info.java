/** The stage that gives an overview of each interval. */
@NullMarked
package dev.dowse.stage.top;

import org.jspecify.annotations.NullMarked;
