package dev.dowse.decode.connection;

import dev.dowse.abi.Abi;
import dev.dowse.decode.protocol.Input;
import dev.dowse.decode.protocol.Moment;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.decode.wire.Descriptions;
import dev.dowse.event.Origin;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Consumer;

/** A {@code struct transfer} with its chunks, read in place. */
public record Transfer(ByteBuffer data, int at, int length, Moment moment) {
    /** {@code thread} is the origin in the record's header. */
    public static Transfer of(ByteBuffer data, int at, int length, Origin thread) {
        Origin origin = thread.withTimeNanos(data.getLong(at + Abi.Transfer.BEGAN))
                .withGoroutine(data.getLong(at + Abi.Transfer.GOROUTINE_ID));
        boolean isOutside = (data.getChar(at + Abi.Transfer.FLAGS) & Abi.TRANSFER_OUTSIDE) != 0;
        return new Transfer(data, at, length, new Moment(origin, data.getLong(at + Abi.Transfer.ENDED), isOutside));
    }

    /** A transfer that stays valid when its batch has been given back. */
    Transfer copy() {
        return new Transfer(
                ByteBuffer.wrap(Arrays.copyOfRange(data.array(), at, at + length))
                        .order(data.order()),
                0,
                length,
                moment);
    }

    long connection() {
        return data.getLong(at + Abi.Transfer.CONNECTION);
    }

    boolean has(int flag) {
        return (data.getChar(at + Abi.Transfer.FLAGS) & flag) != 0;
    }

    boolean isWritten() {
        return has(Abi.TRANSFER_WRITTEN);
    }

    long offset() {
        return data.getLong(at + Abi.Transfer.OFFSET);
    }

    long otherOffset() {
        return data.getLong(at + Abi.Transfer.OTHER_OFFSET);
    }

    long size() {
        return data.getLong(at + Abi.Transfer.SIZE);
    }

    int write() {
        return data.getInt(at + Abi.Transfer.WRITE);
    }

    int turn() {
        return data.getChar(at + Abi.Transfer.TURN);
    }

    private Chunks index(Chunks chunks) {
        chunks.clear();
        chunks.add(data, at + Abi.Transfer.BYTES, at + length);
        return chunks;
    }

    /** The socket's other end, if this record describes the socket. */
    Optional<Descriptions.Peer> peer(Chunks chunks) {
        return index(chunks).find(0, Abi.CHUNK_DESCRIPTOR) ? Optional.of(Descriptions.peer(chunks)) : Optional.empty();
    }

    /** The address that a datagram was sent to or came from, unless its socket is connected. */
    Optional<String> address(Chunks chunks) {
        index(chunks);
        for (int i = 0; i < chunks.count(); i++) {
            chunks.select(i);
            if (chunks.kind() == Abi.CHUNK_EXIT) {
                return Descriptions.address(data, chunks.offset(), chunks.size());
            }
        }
        return Optional.empty();
    }

    /** The first bytes, up to a limit or a hole. */
    ByteBuffer start(int most, Chunks chunks) {
        ByteBuffer start = ByteBuffer.allocate((int) Math.min(most, size()));
        index(chunks);
        for (int i = 0; i < chunks.count() && start.hasRemaining(); i++) {
            chunks.select(i);
            if (chunks.kind() == Abi.CHUNK_ENTRY && chunks.address() == offset() + start.position()) {
                start.put(data.array(), chunks.offset(), Math.min(chunks.size(), start.remaining()));
            }
        }
        return start.flip();
    }

    /** Gives all the bytes in order, with a hole for each run that was not copied. */
    void feed(Consumer<Input> parser, Chunks chunks) {
        long next = offset();
        index(chunks);
        for (int i = 0; i < chunks.count(); i++) {
            chunks.select(i);
            if (chunks.kind() == Abi.CHUNK_ENTRY) {
                if (chunks.address() > next) {
                    parser.accept(Input.hole(moment, chunks.address() - next));
                }
                parser.accept(new Input(moment, data.array(), chunks.offset(), chunks.size()));
                next = chunks.address() + chunks.size();
            }
        }
        if (offset() + size() > next) {
            parser.accept(Input.hole(moment, offset() + size() - next));
        }
    }
}
