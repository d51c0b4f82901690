/** The stage that puts braces around the calls which have something inside. */
@NullMarked
package dev.dowse.stage.nest;

import org.jspecify.annotations.NullMarked;
