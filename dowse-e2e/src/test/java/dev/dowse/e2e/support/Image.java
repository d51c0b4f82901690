package dev.dowse.e2e.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A container image, in an archive that each runtime can load. */
public record Image(String name, Path archive) {
    private static final String COPY = """
            install -D "$1" "$0$2"
            ldd "$1" | grep -o '/[^ ]*' | while read -r library; do install -D "$library" "$0$library"; done
            """;

    /** Makes localhost/NAME:test from files, by their paths in the image, and from copies of the libraries that they need. */
    public static Image of(EndToEnd test, String name, Map<String, String> files) throws IOException {
        Path root = Files.createDirectories(test.folder.resolve("images/" + name + "/tmp"))
                .getParent();
        for (var file : files.entrySet()) {
            test.start("sh", "-ec", COPY, root, file.getValue(), file.getKey()).succeeds();
        }
        Image image = new Image("localhost/" + name + ":test", root.resolveSibling(name + ".tar"));
        String config = Trace.json(Map.of("Cmd", List.of("/" + name))).toString();
        test.start(System.getProperty("checkout") + "/scripts/lib/oci-archive", root, image.name, config, image.archive)
                .succeeds();
        return image;
    }

    /** An image whose one program is /NAME, which is also its default command. */
    public static Image of(EndToEnd test, String name, String program) throws IOException {
        return of(test, name, Map.of("/" + name, program));
    }

    /** What the process of a pod's sandbox runs. */
    static Image ofPause(EndToEnd test) throws IOException {
        return of(test, "pause", EndToEnd.fixture("pause"));
    }

    /** The image that scripts/package has made. */
    public static Image ofDowse() throws IOException {
        Path archive = Manual.built("target/packages", "dowse-*-linux-x86_64.oci.tar");
        return new Image(
                archive.getFileName().toString().replaceFirst("dowse-(.*)-linux.*", "localhost/dowse:$1"), archive);
    }
}
