package dev.dowse.stage;

import dev.dowse.event.Value;
import java.util.stream.Stream;

/** Finds the addresses of sockets in a syscall's decoded arguments. */
public final class SocketPeers {
    private SocketPeers() {}

    /** Each as {@code host:port} or a path, however deep it is in structures. */
    public static Stream<String> addressesIn(Value value) {
        if (!(value instanceof Value.Struct struct)) {
            return Stream.empty();
        } else if (!struct.fields().containsKey("family")) {
            return struct.fields().values().stream().flatMap(SocketPeers::addressesIn);
        }
        return struct
                .get("addr")
                .asText()
                .map(host -> (host.contains(":") ? "[" + host + "]" : host) + ":" + struct.get("port"))
                .or(() -> struct.get("path").asText())
                .or(() -> struct.get("abstract").asText().map("@"::concat))
                .stream();
    }
}
