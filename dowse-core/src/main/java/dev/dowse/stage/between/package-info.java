/** The stage that makes one span of the hits of two probes. */
@NullMarked
package dev.dowse.stage.between;

import org.jspecify.annotations.NullMarked;
