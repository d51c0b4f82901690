package dev.dowse.linux.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;

/** Finds a text in native memory by the C library, which unlike Java is quick from the first byte. */
public final class ByteSearch {
    private static final NativeLibrary.Bound MEMMEM = Libc.C.bind("memmem");

    private final ByteBuffer bytes;
    private final ByteBuffer wanted;
    private final long start;
    private final long wantedStart;

    public ByteSearch(ByteBuffer bytes, String text) {
        this.bytes = bytes;
        this.wanted = Memory.copyOf(text.getBytes(UTF_8));
        this.start = Memory.addressOf(bytes);
        this.wantedStart = Memory.addressOf(wanted);
    }

    /** The offset of the first match that does not start before one; negative if there is none. */
    public int from(int offset) {
        try {
            long found = offset >= bytes.limit()
                    ? 0
                    : MEMMEM.call(start + offset, bytes.limit() - offset, wantedStart, wanted.limit(), 0);
            return found == 0 ? -1 : (int) (found - start);
        } finally {
            Reference.reachabilityFence(this);
        }
    }
}
