package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;

/** Scattered data: an array of iovecs, a message header, or an array of those. */
record Vectors(Direction direction, Kind kind, int count) implements ArgumentType {
    /** The forms of scattered data. The tables name them in lower case. */
    enum Kind {
        IOVEC,
        MSGHDR,
        MMSGHDR
    }

    private static final int IOVEC_SIZE = 16;
    private static final int MESSAGE_SIZE = 56;
    private static final int COUNTED_MESSAGE_SIZE = 64;

    static final Constants FLAGS = Constants.named("message_flags");
    private static final Contents ADDRESS = new SocketAddress();
    private static final Contents CONTROL = new ControlMessages();
    private static final Label BASE = new Label("iov_base");
    private static final Label LENGTH = new Label("iov_len");
    private static final Label MSG_NAME = new Label("msg_name");
    private static final Label MSG_IOV = new Label("msg_iov");
    private static final Label MSG_CONTROL = new Label("msg_control");
    private static final Label MSG_FLAGS = new Label("msg_flags");
    private static final Label MSG_HDR = new Label("msg_hdr");
    private static final Label MSG_LEN = new Label("msg_len");

    @Override
    public void plan(int operand, CopyPlan plan) {
        int operation =
                switch (kind) {
                    case IOVEC -> Abi.COPY_IOVECS;
                    case MSGHDR -> Abi.COPY_MESSAGE;
                    case MMSGHDR -> Abi.COPY_MESSAGES;
                };
        direction.plan(operation, operand, count, 1, plan.stringLimit(), plan);
        if (isOutput() && kind != Kind.IOVEC) {
            // The kernel replaces the room for the sender's address by its length, which can be more. vlen follows the
            // array.
            int size = kind == Kind.MSGHDR ? MESSAGE_SIZE : COUNTED_MESSAGE_SIZE;
            int headers = kind == Kind.MSGHDR ? Abi.OPERAND_ONE : operand + 1;
            Direction.ONCE.plan(Abi.COPY_BYTES, operand, headers, size, Abi.MAX_MESSAGES * size, plan);
        }
    }

    private boolean isOutput() {
        return direction != Direction.IN;
    }

    @Override
    public void write(long address, Invocation call, ValueSink out) {
        if (address == 0 || (isOutput() && !call.succeeded())) {
            out.pointer(address);
            return;
        }
        long total = isOutput() ? call.result() : Long.MAX_VALUE;
        switch (kind) {
            case IOVEC -> iovecs(address, call.operand(count, true), total, call, out);
            case MSGHDR -> {
                Chunks memory = call.read(address, MESSAGE_SIZE, isOutput(), out);
                if (memory != null && memory.size() < MESSAGE_SIZE) {
                    call.explainAbsence(address, out);
                } else if (memory != null) {
                    ByteBuffer data = memory.data();
                    int offset = memory.offset();
                    message(data, offset, total, roomForName(address, 0, call), call, out);
                }
            }
            case MMSGHDR -> messages(address, call.operand(count, true), call, out);
        }
    }

    private void iovecs(long address, long length, long total, Invocation call, ValueSink out) {
        int shown = (int) Math.min(length, Abi.MAX_IOVECS);
        ByteBuffer data = Chunks.NO_DATA;
        int offset = 0;
        if (shown > 0) {
            Chunks memory = call.read(address, shown * IOVEC_SIZE, isOutput(), out);
            if (memory == null) {
                return;
            }
            data = memory.data();
            offset = memory.offset();
            shown = Math.min(shown, memory.size() / IOVEC_SIZE);
        }
        long left = isOutput() && !direction.wasWritten(call) ? 0 : total;
        out.beginArray(shown < length);
        for (int i = 0; i < shown; i++) {
            long size = data.getLong(offset + i * IOVEC_SIZE + 8);
            long filled = size < 0 ? left : Math.min(size, left);
            left -= filled;
            out.beginStruct();
            out.field(BASE);
            part(Contents.Plain.BYTES, data.getLong(offset + i * IOVEC_SIZE), filled, filled, call, out);
            out.field(LENGTH);
            out.unsigned(size);
            out.endStruct();
        }
        out.endArray(shown < length);
    }

    /** The room for the sender's address (msg_namelen) in the header at an offset, as it was on entry. */
    private long roomForName(long address, int offset, Invocation call) {
        Chunks before = isOutput() ? call.peek(address, offset + MESSAGE_SIZE) : null;
        return before == null
                ? Long.MAX_VALUE
                : Integer.toUnsignedLong(before.data().getInt(before.offset() + offset + 8));
    }

    private void message(ByteBuffer data, int at, long total, long room, Invocation call, ValueSink out) {
        out.beginStruct();
        out.field(MSG_NAME);
        part(ADDRESS, data.getLong(at), Integer.toUnsignedLong(data.getInt(at + 8)), room, call, out);
        out.field(MSG_IOV);
        iovecs(data.getLong(at + 16), data.getLong(at + 24) & Long.MAX_VALUE, total, call, out);
        out.field(MSG_CONTROL);
        part(CONTROL, data.getLong(at + 32), data.getLong(at + 40) & Long.MAX_VALUE, Long.MAX_VALUE, call, out);
        if (isOutput()) {
            out.field(MSG_FLAGS);
            FLAGS.write(data, at + 48, call, out);
        }
        out.endStruct();
    }

    private void messages(long address, long length, Invocation call, ValueSink out) {
        int wanted = (int) Math.min(length, Abi.MAX_MESSAGES);
        if (wanted == 0) {
            out.beginArray(false);
            out.endArray(false);
            return;
        }
        Chunks memory = call.read(address, wanted * COUNTED_MESSAGE_SIZE, isOutput(), out);
        if (memory == null) {
            return;
        }
        ByteBuffer data = memory.data();
        int offset = memory.offset();
        int shown = Math.min(wanted, memory.size() / COUNTED_MESSAGE_SIZE);
        out.beginArray(shown < length);
        for (int i = 0; i < shown; i++) {
            int at = offset + i * COUNTED_MESSAGE_SIZE;
            long received = Integer.toUnsignedLong(data.getInt(at + MESSAGE_SIZE));
            out.beginStruct();
            out.field(MSG_HDR);
            message(
                    data,
                    at,
                    isOutput() ? received : Long.MAX_VALUE,
                    roomForName(address, i * COUNTED_MESSAGE_SIZE, call),
                    call,
                    out);
            if (isOutput()) {
                out.field(MSG_LEN);
                out.unsigned(received);
            }
            out.endStruct();
        }
        out.endArray(shown < length);
    }

    private void part(Contents contents, long address, long size, long room, Invocation call, ValueSink out) {
        if (address == 0) {
            out.pointer(0);
        } else {
            int wanted = (int) Math.min(Math.min(size, room), contents.limit(call.stringLimit()));
            Pointer.write(contents, address, wanted, size, isOutput(), call, out);
        }
    }
}
