/**
 * Recordings on disk, as docs/recordings.md defines them. {@code RecordingSink} writes them, and {@code Playback} reads
 * them and trusts none of their bytes.
 */
@NullMarked
package dev.dowse.output.ctf;

import org.jspecify.annotations.NullMarked;
