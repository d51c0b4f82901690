package dev.dowse.decode.syscall;

import dev.dowse.decode.wire.Chunks;
import dev.dowse.decode.wire.IpAddresses;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;

/** A {@code struct sockaddr} of any family. */
record SocketAddress() implements Contents {
    private static final int MAX_SIZE = 128;
    private static final int AF_UNIX = 1;
    private static final int AF_INET = 2;
    private static final int AF_INET6 = 10;
    private static final int AF_NETLINK = 16;

    private static final Constants FAMILIES = Constants.named("family");
    private static final Label FAMILY = new Label("family");
    private static final Label PATH = new Label("path");
    private static final Label ABSTRACT = new Label("abstract");
    private static final Label ADDRESS = new Label("addr");
    private static final Label PORT = new Label("port");
    private static final Label SCOPE = new Label("scope_id");
    private static final Label PID = new Label("pid");
    private static final Label GROUPS = new Label("groups");
    private static final Label DATA = new Label("data");

    @Override
    public int limit(int stringLimit) {
        return MAX_SIZE;
    }

    @Override
    public void write(ByteBuffer data, int offset, int captured, long total, Invocation call, ValueSink out) {
        out.beginStruct();
        if (captured >= 2) {
            int family = data.getChar(offset);
            out.field(FAMILY);
            FAMILIES.write(family, call, out);
            if (family == AF_INET && captured >= 8) {
                internet(IpAddresses.appendV4(data, offset + 4, call.text()), data, offset, out);
            } else if (family == AF_INET6 && captured >= 24) {
                internet(IpAddresses.appendV6(data, offset + 8, call.text()), data, offset, out);
                if (captured >= 28 && data.getInt(offset + 24) != 0) {
                    out.field(SCOPE);
                    Scalars.UINT.write(data, offset + 24, call, out);
                }
            } else if (family == AF_NETLINK && captured >= 12) {
                out.field(PID);
                Scalars.UINT.write(data, offset + 4, call, out);
                out.field(GROUPS);
                Scalars.UINT.write(data, offset + 8, call, out);
            } else if (captured > 2 || captured < total) {
                rest(family, data, offset + 2, captured - 2, captured < total, out);
            }
        }
        out.endStruct();
    }

    private static void internet(CharSequence address, ByteBuffer data, int offset, ValueSink out) {
        out.field(ADDRESS);
        out.symbol(address);
        out.field(PORT);
        out.unsigned(Character.reverseBytes(data.getChar(offset + 2)));
    }

    private static void rest(int family, ByteBuffer data, int offset, int length, boolean cut, ValueSink out) {
        if (family != AF_UNIX || length == 0) {
            out.field(DATA);
            out.bytes(data.array(), offset, length, cut);
        } else if (data.get(offset) == 0) {
            out.field(ABSTRACT);
            out.bytes(data.array(), offset + 1, length - 1, cut);
        } else {
            int text = Chunks.stringLength(data, offset, length);
            out.field(PATH);
            out.bytes(data.array(), offset, text, cut && text == length);
        }
    }
}
