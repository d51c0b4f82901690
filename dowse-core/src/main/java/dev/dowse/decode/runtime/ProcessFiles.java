package dev.dowse.decode.runtime;

import java.util.Optional;

/** The files of a process, which outlast its memory. */
public interface ProcessFiles {
    /** What the runtime's own file has at one of the process's addresses; empty unless it has all of the bytes. */
    Optional<byte[]> loadedAt(long address, int size);

    /** The start of a plain file that the process has named. The file may have changed since, or be another. */
    byte[] startOf(String path, int size);
}
