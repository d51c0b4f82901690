package dev.dowse.decode.syscall;

import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;

/** Something of a fixed size in the target's memory. */
interface FixedLayout {
    int size();

    default int alignment() {
        return size();
    }

    void write(ByteBuffer data, int offset, Invocation call, ValueSink out);
}
