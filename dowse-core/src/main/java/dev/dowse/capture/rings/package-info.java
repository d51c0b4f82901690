/** Reads the BPF ring buffers in order, and queues their records for the thread that decodes. */
@NullMarked
package dev.dowse.capture.rings;

import org.jspecify.annotations.NullMarked;
