package dev.dowse.output.ctf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.Output;
import dev.dowse.Recording;
import dev.dowse.request.Request;
import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Each format version that was released has a recording here. It is never made again, and its JSON can only gain fields. */
class ReleasedFormatTest {
    private static final Path FOLDER = Path.of("src/test/resources/recordings");

    @Test
    void everyVersionIsReadAsItWasAtFirst() throws Exception {
        for (int version = 1; version <= Layout.VERSION; version++) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            Recording.open(FOLDER.resolve("version-" + version))
                    .writeTo(
                            Request.builder().nesting().build(),
                            Output.json(out).withNotices(_ -> {}));
            assertThat(out.toString(UTF_8).lines())
                    .containsExactlyElementsOf(Files.readAllLines(FOLDER.resolve("version-" + version + ".jsonl")));
        }
    }

    /** The JSON is what that release has printed for its own recording. */
    @Test
    void aRecordingOfARelease() throws Exception {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Recording.open(FOLDER.resolve("dowse-0.1.0"))
                .writeTo(Request.builder().build(), Output.json(out).withNotices(_ -> {}));
        assertThat(out.toString(UTF_8).lines())
                .containsExactlyElementsOf(Files.readAllLines(FOLDER.resolve("dowse-0.1.0.jsonl")));
    }
}
