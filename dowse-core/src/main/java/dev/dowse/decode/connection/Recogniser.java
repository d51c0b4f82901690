package dev.dowse.decode.connection;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dowse.decode.protocol.Input;
import dev.dowse.decode.protocol.Moment;
import dev.dowse.decode.protocol.Protocol;
import dev.dowse.decode.wire.Chunks;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Looks for the start of a request, which is always the start of some read or write, but may take several. */
final class Recogniser {
    /** {@code earlier} has the request's bytes from before the transfer by which it was recognised. */
    record Found(Protocol protocol, Input earlier) {}

    private String earlier = "";
    private @Nullable Moment began;
    private boolean wasWritten;
    private long end;

    Optional<Found> offer(Transfer transfer, Chunks chunks) {
        ByteBuffer bytes = transfer.start(Protocol.ENOUGH, chunks);
        String start = new String(bytes.array(), 0, bytes.limit(), ISO_8859_1);
        boolean continues = transfer.isWritten() == wasWritten && transfer.offset() == end;
        String before = continues ? earlier : "";
        wasWritten = transfer.isWritten();
        end = transfer.offset() + start.length();
        Optional<Found> found = judge(before, start, transfer.moment());
        return found.isEmpty() && earlier.isEmpty() && !before.isEmpty() ? judge("", start, transfer.moment()) : found;
    }

    /** Whether the last bytes may yet turn out to begin a request. */
    boolean isUndecided() {
        return !earlier.isEmpty();
    }

    /** Whether bytes that go the other way than a transfer may yet turn out to begin a request. */
    boolean isInterruptedBy(Transfer transfer) {
        return isUndecided() && transfer.isWritten() != wasWritten;
    }

    private Optional<Found> judge(String before, String start, Moment now) {
        Moment first = before.isEmpty() || began == null ? now : began;
        began = first;
        String bytes = before + start;
        earlier = "";
        for (Protocol protocol : Protocol.values()) {
            Protocol.Verdict verdict = protocol.recognise(bytes);
            if (verdict == Protocol.Verdict.YES) {
                return Optional.of(
                        new Found(protocol, new Input(first, before.getBytes(ISO_8859_1), 0, before.length())));
            } else if (verdict == Protocol.Verdict.TOO_FEW) {
                earlier = bytes;
                break;
            }
        }
        return Optional.empty();
    }
}
