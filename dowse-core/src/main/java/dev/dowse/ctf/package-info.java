/**
 * Recordings on disk, as docs/recordings.md defines them: {@link dev.dowse.ctf.RecordingSink} writes them, and {@link
 * dev.dowse.ctf.Playback} reads them and trusts none of their bytes. It uses {@code stream}, {@code event}, and the
 * names of errors and signals in {@code syscall}.
 */
@NullMarked
package dev.dowse.ctf;

import org.jspecify.annotations.NullMarked;
