package dev.dowse.syscall;

import dev.dowse.stream.ValueSink;
import java.nio.ByteBuffer;

/** Something of a fixed size in the target's memory. */
interface Shape {
    int size();

    default int alignment() {
        return size();
    }

    void write(ByteBuffer data, int offset, Invocation call, ValueSink out);
}
