package dev.dowse.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.event.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** Docker's Engine API. */
record Docker(Path socket) implements ContainerRuntime {
    @Override
    public Inventory list() throws IOException {
        // An answer to HTTP/1.0 has no chunks, and ends with the connection.
        String[] headAndBody = UnixSockets.talk(socket, (in, out) -> {
                    out.write("GET /containers/json?all=1 HTTP/1.0\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
                    return new String(in.readAllBytes(), UTF_8);
                })
                .split("\r\n\r\n", 2);
        if (headAndBody.length < 2 || !headAndBody[0].matches("(?s)HTTP/1\\.. 200 .*")) {
            throw new IOException(
                    "it answers '" + headAndBody[0].lines().findFirst().orElse("") + "'");
        }
        return Inventory.of(
                Json.parse(headAndBody[1]).items().map(Docker::container).toList());
    }

    private static Inventory.ListedContainer container(Json listed) {
        String id = listed.get("Id").text().orElse("");
        // A container that is linked to has further names, such as /web/db.
        String name = listed.get("Names")
                .items()
                .flatMap(each -> each.text().stream())
                .filter(each -> each.lastIndexOf('/') == 0)
                .map(each -> each.substring(1))
                .findFirst()
                .orElse(id);
        return new Inventory.ListedContainer(
                new Workload.Container(name, id, listed.get("Image").text(), "docker"), Optional.empty());
    }

    @Override
    public String toString() {
        return "Docker at " + socket;
    }
}
