package dev.dowse.decode.syscall;

import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;

/** The names in a sequence of {@code struct linux_dirent64}. */
record DirectoryEntries() implements Contents {
    private static final int USUAL_LIMIT = 512;
    private static final int RECORD_LENGTH = 16;
    private static final int NAME = 19;

    @Override
    public int limit(int stringLimit) {
        return Math.max(USUAL_LIMIT, stringLimit);
    }

    @Override
    public void write(ByteBuffer data, int offset, int captured, long total, Invocation call, ValueSink out) {
        out.beginArray(captured < total);
        for (int at = 0; at + NAME < captured; ) {
            int length = data.getChar(offset + at + RECORD_LENGTH);
            if (length <= NAME || at + length > captured) {
                break;
            }
            int name = offset + at + NAME;
            out.bytes(data.array(), name, Chunks.stringLength(data, name, length - NAME), false);
            at += length;
        }
        out.endArray(captured < total);
    }
}
