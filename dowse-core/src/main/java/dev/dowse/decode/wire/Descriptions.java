package dev.dowse.decode.wire;

import dev.dowse.abi.Abi;
import dev.dowse.event.stream.Label;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Puts into words what the BPF programs found a descriptor or a mapping to be, as /proc and strace name them. */
public final class Descriptions {
    private static final int PIPEFS = 0x50495045;
    private static final int ANON_INODE_FS = 0x09041934;
    private static final int PIDFS = 0x50494446;
    private static final int NSFS = 0x6e736673;
    private static final int AF_UNIX = 1;
    private static final int AF_INET = 2;
    private static final int AF_INET6 = 10;
    private static final int AF_NETLINK = 16;
    private static final int AF_PACKET = 17;
    private static final int TCP = 6;
    private static final int UDP = 17;
    private static final int MPTCP = 262;

    private Descriptions() {}

    /** The name of what the selected chunk describes; null for a descriptor that is not open. */
    public static @Nullable Label name(Chunks chunk) {
        if (chunk.size() < Abi.Description.BYTES) {
            return null;
        }
        ByteBuffer data = chunk.data();
        int at = chunk.offset();
        int rest = at + Abi.Description.BYTES;
        int end = at + chunk.size();
        long inode = inode(chunk);
        return switch (data.get(at + Abi.Description.KIND)) {
            case Abi.DESCRIBES_PATH -> path(data, at, end);
            case Abi.DESCRIBES_PSEUDO -> pseudo(data.getInt(at + Abi.Description.MAGIC), inode, text(data, rest, end));
            case Abi.DESCRIBES_SOCKET -> new Label(socket(data, rest, end, inode));
            case Abi.DESCRIBES_ANONYMOUS -> new Label("[anon]");
            case Abi.DESCRIBES_HEAP -> new Label("[heap]");
            case Abi.DESCRIBES_STACK -> new Label("[stack]");
            default -> null;
        };
    }

    /** A socket's other end: {@code host:port}, or a Unix socket's path. */
    public record Peer(String name, boolean isTcp) {}

    /** The other end of the socket that the selected chunk describes. */
    public static Peer peer(Chunks chunk) {
        ByteBuffer data = chunk.data();
        int at = chunk.offset() + Abi.Description.BYTES;
        int name = at + Abi.Endpoints.BYTES;
        int end = chunk.offset() + chunk.size();
        int family = data.getChar(at + Abi.Endpoints.FAMILY);
        if (family == AF_UNIX) {
            return new Peer(
                    name < end
                            ? pathOfSocket(data, name, end)
                            : "UNIX:[" + data.getLong(at + Abi.Endpoints.REMOTE) + "]",
                    false);
        }
        StringBuilder text = new StringBuilder();
        int port = Character.reverseBytes(data.getChar(at + Abi.Endpoints.REMOTE_PORT));
        endpoint(data, at + Abi.Endpoints.REMOTE, family == AF_INET6, port, text);
        // A socket that listens for both versions sees a peer of version 4 at a mapped address.
        String peer = text.indexOf(".") < 0
                ? text.toString()
                : text.toString().replace("[::ffff:", "").replace("]", "");
        return new Peer(peer, data.getChar(at + Abi.Endpoints.PROTOCOL) == TCP);
    }

    private static String pathOfSocket(ByteBuffer data, int at, int end) {
        return data.get(at) == 0 ? "@" + text(data, at + 1, end) : text(data, at, end);
    }

    public static long inode(Chunks chunk) {
        return chunk.data().getLong(chunk.offset() + Abi.Description.INODE);
    }

    /** Where a mapping's address is in its file, if it has one. */
    public static OptionalLong fileOffset(Chunks chunk) {
        int kind = chunk.data().get(chunk.offset() + Abi.Description.KIND);
        return kind == Abi.DESCRIBES_PATH || kind == Abi.DESCRIBES_PSEUDO
                ? OptionalLong.of(chunk.data().getLong(chunk.offset() + Abi.Description.OFFSET))
                : OptionalLong.empty();
    }

    private static Label path(ByteBuffer data, int at, int end) {
        int first = at + Abi.Description.BYTES;
        byte[] path = new byte[Math.max(1, end - first)];
        path[0] = '/';
        int free = end - first;
        for (int component = first; component < end && free > 0; ) {
            int length = Chunks.stringLength(data, component, end - component - 1);
            free -= length + 1;
            path[free] = '/';
            data.get(component, path, free + 1, length);
            component += length + 1;
        }
        Label label = Label.ofBytes(path, 0, path.length);
        boolean cut = data.get(at + Abi.Description.CUT) != 0;
        boolean deleted = data.get(at + Abi.Description.DELETED) != 0;
        return cut || deleted ? new Label((cut ? "..." : "") + label + (deleted ? " (deleted)" : "")) : label;
    }

    private static Label pseudo(int magic, long inode, String name) {
        return new Label(
                switch (magic) {
                    case PIPEFS -> "pipe:[" + inode + "]";
                    case ANON_INODE_FS -> "anon_inode:" + name;
                    case PIDFS -> "anon_inode:[pidfd]";
                    case NSFS -> "namespace:[" + inode + "]";
                    default -> "/" + name + " (deleted)";
                });
    }

    private static String socket(ByteBuffer data, int at, int end, long inode) {
        int family = end - at < Abi.Endpoints.BYTES ? 0 : data.getChar(at + Abi.Endpoints.FAMILY);
        return switch (family) {
            case AF_INET, AF_INET6 -> internet(data, at, family == AF_INET6, inode);
            case AF_UNIX -> unix(data, at, end, inode);
            case AF_NETLINK -> "NETLINK:[" + inode + "]";
            case AF_PACKET -> "PACKET:[" + inode + "]";
            default -> "socket:[" + inode + "]";
        };
    }

    private static String internet(ByteBuffer data, int at, boolean v6, long inode) {
        int protocol = data.getChar(at + Abi.Endpoints.PROTOCOL);
        int localPort = data.getChar(at + Abi.Endpoints.LOCAL_PORT);
        int remotePort = Character.reverseBytes(data.getChar(at + Abi.Endpoints.REMOTE_PORT));
        StringBuilder text = new StringBuilder(
                switch (protocol) {
                    case TCP -> "TCP";
                    case MPTCP -> "MPTCP";
                    case UDP -> "UDP";
                    default -> "IP";
                });
        text.append(v6 ? "v6:[" : ":[");
        if (localPort == 0) {
            return text.append(inode).append(']').toString();
        }
        endpoint(data, at + Abi.Endpoints.LOCAL, v6, localPort, text);
        if (remotePort != 0) {
            endpoint(data, at + Abi.Endpoints.REMOTE, v6, remotePort, text.append("->"));
        }
        return text.append(']').toString();
    }

    /** A {@code struct sockaddr} as {@code host:port} or a path; empty if its family has neither. */
    public static Optional<String> address(ByteBuffer data, int at, int size) {
        int family = size > Character.BYTES ? data.getChar(at) : 0;
        int rest = at + Character.BYTES;
        if (family == AF_UNIX) {
            return Optional.of(pathOfSocket(data, rest, at + size));
        } else if (!(family == AF_INET && size >= 8) && !(family == AF_INET6 && size >= 24)) {
            return Optional.empty();
        }
        StringBuilder text = new StringBuilder();
        boolean v6 = family == AF_INET6;
        endpoint(data, at + (v6 ? 8 : 4), v6, Character.reverseBytes(data.getChar(rest)), text);
        return Optional.of(text.toString());
    }

    private static void endpoint(ByteBuffer data, int at, boolean v6, int port, StringBuilder text) {
        if (v6) {
            IpAddresses.appendV6(data, at, text.append('[')).append(']');
        } else {
            IpAddresses.appendV4(data, at, text);
        }
        text.append(':').append(port);
    }

    private static String unix(ByteBuffer data, int at, int end, long inode) {
        int type = data.getChar(at + Abi.Endpoints.TYPE);
        long peer = data.getLong(at + Abi.Endpoints.REMOTE);
        int name = at + Abi.Endpoints.BYTES;
        String address = "";
        if (name < end) {
            // An abstract name has a length, and NULs are part of it. A recording has no room for one in a label.
            boolean isAbstract = data.get(name) == 0;
            address = isAbstract
                    ? ",@\""
                            + Label.ofBytes(data.array(), name + 1, end - name - 1)
                                    .text()
                                    .replace("\0", "\\x00") + "\""
                    : ",\"" + text(data, name, end) + "\"";
        }
        String kind = type == 1 ? "UNIX-STREAM" : type == 2 ? "UNIX-DGRAM" : "UNIX-SEQPACKET";
        return kind + ":[" + inode + (peer == 0 ? "" : "->" + peer) + address + "]";
    }

    private static String text(ByteBuffer data, int from, int end) {
        return Chunks.label(data, from, end - from).text();
    }
}
