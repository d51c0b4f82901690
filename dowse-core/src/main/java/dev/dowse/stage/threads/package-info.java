/** The stage that gives every thread's stack, and finds deadlocks. */
@NullMarked
package dev.dowse.stage.threads;

import org.jspecify.annotations.NullMarked;
