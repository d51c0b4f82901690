package dev.dowse.output.ctf;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * A file that is readable at every moment, since other readers refuse a trace if any packet or declaration in it is
 * torn. The kernel copies a write one {@linkplain Layout#PAGE page} or more at a time, so a reader can find the file
 * ending at any page's end, and SIGKILL can leave it so.
 */
interface AppendedFile extends Closeable {
    /** Makes the files of one piece. */
    interface Maker {
        AppendedFile create(String name) throws IOException;
    }

    long size();

    /** Appends a part that leaves the file readable if it stops at the end of any page. */
    void append(ByteBuffer part) throws IOException;

    /** Appends a part of any kind. This is slower, and readers find all of the part or none. */
    void appendWhole(ByteBuffer part) throws IOException;
}
