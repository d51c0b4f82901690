package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;

/** The ancillary data of a message: a sequence of {@code struct cmsghdr}. */
record ControlMessages() implements Contents {
    private static final int HEADER_SIZE = 16;
    private static final int SOL_SOCKET = 1;
    private static final int SCM_RIGHTS = 1;
    private static final int SCM_CREDENTIALS = 2;

    private static final Constants LEVELS = Constants.named("socket_level");
    private static final Constants SOCKET_TYPES = Constants.named("control_type");
    private static final Contents NUMBERS = new Contents.Many(Scalars.INT);
    private static final Label LEVEL = new Label("cmsg_level");
    private static final Label TYPE = new Label("cmsg_type");
    private static final Label DATA = new Label("cmsg_data");

    @Override
    public int limit(int stringLimit) {
        return Abi.MAX_CONTROL;
    }

    @Override
    public void write(ByteBuffer data, int offset, int captured, long total, Invocation call, ValueSink out) {
        out.beginArray(captured < total);
        for (int at = 0; at + HEADER_SIZE <= captured; ) {
            long length = data.getLong(offset + at);
            if (length < HEADER_SIZE || length > total - at) {
                break;
            }
            int level = data.getInt(offset + at + 8);
            int type = data.getInt(offset + at + 12);
            int held = (int) Math.min(length, captured - at);
            out.beginStruct();
            out.field(LEVEL);
            LEVELS.write(level, call, out);
            out.field(TYPE);
            (level == SOL_SOCKET ? SOCKET_TYPES : Scalars.INT).write(type, call, out);
            out.field(DATA);
            boolean isNumbers = level == SOL_SOCKET && (type == SCM_RIGHTS || type == SCM_CREDENTIALS);
            (isNumbers ? NUMBERS : Contents.Plain.BYTES)
                    .write(data, offset + at + HEADER_SIZE, held - HEADER_SIZE, length - HEADER_SIZE, call, out);
            out.endStruct();
            at += (held + 7) & ~7;
        }
        out.endArray(captured < total);
    }
}
