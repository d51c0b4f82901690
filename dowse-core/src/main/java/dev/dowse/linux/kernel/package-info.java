/** What the running kernel says of itself: its release, its preemption model, BTF and tracefs. */
@NullMarked
package dev.dowse.linux.kernel;

import org.jspecify.annotations.NullMarked;
