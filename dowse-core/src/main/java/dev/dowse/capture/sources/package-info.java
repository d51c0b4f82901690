/** One {@code Source} for each kind of event: the BPF programs that it needs, and how they are attached. */
@NullMarked
package dev.dowse.capture.sources;

import org.jspecify.annotations.NullMarked;
