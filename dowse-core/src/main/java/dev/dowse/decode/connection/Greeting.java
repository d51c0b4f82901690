package dev.dowse.decode.connection;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dowse.decode.protocol.Http2;
import dev.dowse.decode.protocol.Input;
import dev.dowse.decode.wire.Chunks;

/**
 * What a server of HTTP/2 has sent before its client's preface is whole. That can end inside a frame, so the parser needs
 * it to find the next.
 */
final class Greeting {
    private static final int LONGEST = 256;

    private String bytes = "";
    private boolean isWritten;

    /** Keeps a transfer if it can be the next part of a greeting, and says whether it has. */
    boolean add(Transfer transfer, Chunks chunks) {
        long end = transfer.offset() + transfer.size();
        if (transfer.offset() != bytes.length()
                || end > LONGEST
                || (!bytes.isEmpty() && transfer.isWritten() != isWritten)) {
            return false;
        }
        String all = bytes + ISO_8859_1.decode(transfer.start(LONGEST, chunks));
        if (all.length() != end || !Http2.mayBeGreeting(all)) {
            return false;
        }
        bytes = all;
        isWritten = transfer.isWritten();
        return true;
    }

    /** The greeting, if it is all that has gone the other way than a request by the offset that is next there. */
    Input before(Transfer request, long offset) {
        int size = request.isWritten() != isWritten && offset == bytes.length() ? bytes.length() : 0;
        return new Input(request.moment(), bytes.getBytes(ISO_8859_1), 0, size);
    }
}
