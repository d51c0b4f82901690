package dev.dowse.ctf;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A file that grows by whole parts. Other readers refuse a trace if any packet or declaration in it is torn. */
interface AppendedFile extends Closeable {
    /** Makes the files of one piece. */
    interface Maker {
        AppendedFile create(String name) throws IOException;
    }

    long size();

    void append(ByteBuffer part) throws IOException;
}
