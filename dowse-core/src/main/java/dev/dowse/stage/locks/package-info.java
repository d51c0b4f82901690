/** The stage that adds up the waits for locks, and blames them on the holders. */
@NullMarked
package dev.dowse.stage.locks;

import org.jspecify.annotations.NullMarked;
